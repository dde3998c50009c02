#include "core/solvers/admm/ising_step.h"

namespace rbmnet::admm {
namespace {

// Mean field overstates couplings, most of all between rare units, and they could then make a mode
// that no sample has. So the variances are inflated, by a factor and by a constant.
constexpr double kVarianceFactor = 1.5;
constexpr double kAddedVariance = 0.02;

}  // namespace

Quadratic mean_field_ising(const IsingTarget& target) {
  const Vector& mean = target.mean;
  const Index units = mean.size();
  // Most couplings are weak, and for those linear response gives J = -S^-1 off the diagonal.
  Matrix inflated = target.covariance;
  for (Index j = 0; j < units; ++j)
    inflated(j, j) = kVarianceFactor * inflated(j, j) + kAddedVariance;
  const Matrix weak = off_diagonal(-solve_symmetric(inflated, Matrix::Identity(units, units)));
  // Onsager's reaction field: what a unit's own state feeds back to it through the others.
  const Vector reaction = tabulate(units, [&](Index j) {
    return sum_of(units, [&](Index k) { return weak(j, k) * target.covariance(j, k); }) /
           inflated(j, j) * (mean[j] - 0.5);
  });
  Quadratic ising = centered_quadratic(reaction, weak, mean);

  // The strong couplings are those of exclusive or nested units. Where the dual step would make a
  // cell of a pair's two-by-two table negative, that cell gets the energy which stops it at zero.
  // This only takes probability away, so it makes no false mode.
  for (Index j = 0; j < units; ++j) {
    for (Index k = 0; k < j; ++k) {
      const double sensitivity = target.sensitivity(j, k);
      const double both_on = mean[j] * mean[k] + target.covariance(j, k) -
                             (weak(j, k) - target.induced(j, k)) / sensitivity;
      const double overlap = mean[j] + mean[k] - 1;  // the least that the means allow, if positive
      const double attainable = std::min({std::max({both_on, overlap, 0.0}), mean[j], mean[k]});
      const double strong = sensitivity * (both_on - attainable);
      ising.coupling(j, k) = ising.coupling(k, j) += strong;
      if (strong > 0) {  // the empty cell has the rarer unit on alone
        ising.field[mean[j] < mean[k] ? j : k] -= strong;
      } else if (overlap > 0) {  // it has both units off
        ising.field[j] -= strong;
        ising.field[k] -= strong;
      }
    }
  }
  return ising;
}

}  // namespace rbmnet::admm
