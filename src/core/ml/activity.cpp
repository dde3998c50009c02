#include "core/ml/activity.h"

#include <cmath>

#include "core/kernels/elementwise.h"
#include "core/knob.h"

namespace rbmnet {

Matrix ActivityControl::codes(const Objective& objective, const Model& model, const Matrix& inputs,
                              const Vector& mean, Index round, Statistics& missing) const {
  const Posterior& posterior = objective.posterior();
  Workers& workers = objective.workers();
  const Sparsity& sparsity = problem_.sparsity;
  if (!sparsity.is_on()) return posterior.expect(model, inputs, {}, &missing, workers).means;

  using Array = Eigen::ArrayXd;
  const Vector& share = problem_.data.share();
  const HiddenLayer& hidden = problem_.hidden;
  const Matrix links =
      problem_.data.has_missing() ? posterior.predict(model, inputs, workers).inputs : inputs;
  const auto means_at = [&](const Array& shift) {
    return hidden.marginals(links.colwise() + shift.matrix(), workers).means;
  };
  const auto softness_of = [&](const Matrix& means) -> Array {
    return times(means.array() * (1 - means.array()), share);
  };
  const Matrix plain = means_at(Array::Zero(hidden.units));
  const Array activity = times(plain, share);
  const Array current = mean.size() == 0 ? activity : mean.array();
  const Vector center = times(links, share);
  const Array spread = times((links.colwise() - center).cwiseAbs2(), share).array().sqrt() + 4;
  const Array stiffness = knob("AK", 3) * spread / (sparsity.target * (1 - sparsity.target));
  const Array softness = softness_of(plain) + std::pow(knob("AD", 0.8), round) * sparsity.target / spread;

  Array low = -2 * spread;
  Array high = 2 * spread;
  Array shift = Array::Zero(hidden.units);
  Array balance;
  for (int step = 0; step < 24; ++step) {
    const Array on = times(means_at(shift), share);
    balance = sparsity.slope(on).array() * softness + shift / stiffness + current - on;
    high = (balance > 0).select(shift, high);
    low = (balance > 0).select(low, shift);
    shift = (low + high) / 2;
  }
  const Matrix shifted = inputs.colwise() + shift.matrix();
  Matrix codes = posterior.expect(model, shifted, {}, &missing, workers).means;
  const Array surplus = times(codes, share).array() - current - shift / stiffness;
  const Matrix soft = codes.array() * (1 - codes.array());
  codes -= (surplus / (softness_of(codes) + 1e-3 * surplus.abs() + 1e-12)).matrix().asDiagonal() * soft;
  if (knob("V", 0) > 2) fprintf(stderr, "      shift %g surplus %g activity %g-%g\n", shift.abs().maxCoeff(), surplus.abs().maxCoeff(), activity.minCoeff(), activity.maxCoeff());
  return codes;
}

Matrix spread_samples(const Matrix& columns, const Vector& share, Index count) {
  Matrix spread(columns.rows(), count);
  Index sample = 0;
  double covered = share[0];
  for (Index at = 0; at < count; ++at) {
    const double position = (static_cast<double>(at) + 0.5) / static_cast<double>(count);
    while (covered < position && sample + 1 < share.size()) covered += share[++sample];
    spread.col(at) = columns.col(sample);
  }
  return spread;
}

}  // namespace rbmnet
