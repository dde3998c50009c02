#include "core/solvers/ml/curvature.h"

namespace rbmnet {

Curvature::Curvature(const Objective& objective, const Model& model, const Statistics& seen,
                     const Statistics& expected, const HiddenMoments& moments)
    : weights(model.units(), model.features()),
      pivots(model.units(), model.features()),
      input(model.variance),
      loadings(model.units(), model.features()) {
  using Array = Eigen::ArrayXd;
  const double prior = 1 / objective.problem().data.total_weight();
  const double margin = std::clamp(prior / 2, 1e-6, 0.01);
  const Array on = ((seen.h + moments.first).array() / 2).max(margin).min(1 - margin);
  unit_variance = on * (1 - on);

  Matrix covariance = moments.covariance();
  covariance.diagonal() += 1e-4 * unit_variance;
  const Matrix precision =
      solve_symmetric(covariance, Matrix::Identity(model.units(), model.units()));

  objective.workers().for_ranges(model.features(), 512, [&](Range part) {
    const Vector means = expected.v.segment(part.begin, part.size);
    loadings.middleCols(part.begin, part.size) = times(
        precision, expected.vh.middleCols(part.begin, part.size) - times_t(moments.first, means));
    Array when_on(model.units());
    Array when_off(model.units());
    for (Index i = part.begin; i < part.end(); ++i) {
      if (objective.visible().family[i] == FamilyId::kGaussian) {
        weights.col(i) = model.variance[i] * unit_variance;
        pivots.col(i) = moments.first;
        loadings.col(i) = model.variance[i] * model.weights.col(i);
        continue;
      }
      // The data's and the model's counts of ones are averaged, since either may be near zero.
      const double ones = (seen.v[i] + expected.v[i]) / 2;
      when_on = (seen.vh.col(i) + expected.vh.col(i)).array() / 2;
      when_off = ones - when_on;
      when_on = (when_on * (1 - when_on / on)).max(0.0) + 0.05 * prior * on;
      when_off = (when_off * (1 - when_off / (1 - on))).max(0.0) + 0.25 * prior;
      pivots.col(i) = when_on / (when_on + when_off);
      weights.col(i) = when_off * pivots.col(i).array();
      input[i] = (when_on + when_off).minCoeff();
    }
  });
}

}  // namespace rbmnet
