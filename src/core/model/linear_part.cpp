#include "core/model/linear_part.h"

#include "core/support/random.h"

namespace rbmnet {
namespace {

constexpr int kMostDoublings = 60;
constexpr int kMostStandardizingSteps = 100;
constexpr int kMostStepHalvings = 40;
// A step that promises less than the first is taken on trust, since rounding could hide its gain.
// One that promises less than the second is the last, and is not evaluated.
constexpr double kTrustedGain = 1e-6;
constexpr double kLastGain = 1e-11;

Matrix precision_matrix(const Quadratic& energy, const Vector& precision) {
  const Index linear = precision.size();
  Matrix matrix = -energy.coupling.bottomRightCorner(linear, linear);
  matrix.diagonal() = precision - energy.folded.tail(linear);
  return matrix;
}

}  // namespace

LinearPart::LinearPart(const Quadratic& energy, const Vector& precision)
    : binary(energy.head(energy.field.size() - precision.size())) {
  const Index linear = precision.size();
  Inverse inverse = invert_definite(precision_matrix(energy, precision));
  const Vector field = tabulate(linear, [&](Index at) {
    const Index unit = binary.field.size() + at;
    return energy.field[unit] - energy.folded[unit] / 2;
  });
  const Matrix across = energy.coupling.topRightCorner(binary.field.size(), linear);
  covariance = std::move(inverse.matrix);
  intercepts = times(covariance, field);
  slopes = times_t(covariance, across);
  binary.constant += (field.dot(intercepts) - inverse.log_determinant +
                      static_cast<double>(linear) * std::log(kTwoPi)) /
                     2;
  add_times(across, intercepts, binary.field);
  add_times(across, slopes, binary.coupling);
  binary.fold_diagonal();
}

Matrix LinearPart::means(const Matrix& binary_means) const {
  Matrix all(slopes.cols() + slopes.rows(), binary_means.cols());
  all.topRows(slopes.cols()) = binary_means;
  all.bottomRows(slopes.rows()) = shift_rows(times(slopes, binary_means), intercepts);
  return all;
}

Matrix LinearPart::spread(const Matrix& binary_spread, double mass) const {
  const Index linear = slopes.rows();
  const Index count = slopes.cols();
  const Matrix across = times(slopes, binary_spread);
  Matrix all(count + linear, count + linear);
  all.topLeftCorner(count, count) = binary_spread;
  all.bottomLeftCorner(linear, count) = across;
  all.topRightCorner(count, linear) = across.transpose();
  all.bottomRightCorner(linear, linear) = times_t(across, slopes) + mass * covariance;
  return all;
}

HiddenMoments LinearPart::moments(const HiddenMoments& binary_moments) const {
  const auto& [mass, first, second] = binary_moments;
  const Vector mean = means(first / mass);
  return {mass, mass * mean,
          spread(second - times_t(first, first) / mass, mass) + mass * times_t(mean, mean)};
}

Vector proper_precision(const Quadratic& energy, Vector precision) {
  // No variance is above one, so no conditional precision is below it.
  const Vector folded = energy.folded.tail(precision.size());
  for (Index at = 0; at < folded.size(); ++at)
    precision[at] = std::max(precision[at], folded[at] + 1);
  for (int doubling = 0;
       doubling < kMostDoublings && !is_positive_definite(precision_matrix(energy, precision));
       ++doubling) {
    precision += precision - folded;
  }
  return precision;
}

LinearExpansion& LinearExpansion::operator+=(const LinearExpansion& other) {
  value += other.value;
  gradient += other.gradient;
  hessian += other.hessian;
  return *this;
}

// The mean and covariance of the statistics h and -h^2 / 2.
void LinearExpansion::add_gaussians(const HiddenMoments& of_means, const Matrix& covariance) {
  const Index linear = gradient.size() / 2;
  const double mass = of_means.mass;
  const Index binary = of_means.first.size() - linear;
  for (Index k = 0; k < linear; ++k) {
    const double first = of_means.first[binary + k];
    gradient[k] += first;
    for (Index j = 0; j < linear; ++j) {
      const double outer = of_means.second(binary + j, binary + k);
      const double own = covariance(covariance.rows() - linear + j, covariance.rows() - linear + k);
      if (j == k) gradient[linear + k] -= (outer + mass * own) / 2;
      hessian(j, k) += mass * own;
      hessian(j, linear + k) -= own * first;
      hessian(linear + k, j) -= own * first;
      hessian(linear + j, linear + k) += own * (mass / 2 * own + outer);
    }
  }
}

void standardize_linear(
    Vector& bias, Vector& precision,
    const std::function<LinearExpansion(const Vector& bias, const Vector& precision)>& expand) {
  const Index linear = bias.size();
  const auto after = [&](const Vector& step) {
    const Vector moved = precision + step.tail(linear);
    LinearExpansion expansion(linear);
    expansion.value = kInfinity;
    if (moved.minCoeff() > 0) expansion = expand(bias + step.head(linear), moved);
    expansion.value += moved.sum() / 2;
    expansion.gradient.tail(linear).array() += 0.5;
    return expansion;
  };
  LinearExpansion here = after(Vector::Zero(2 * linear));
  double last_gain = kInfinity;
  for (int done = 0; done < kMostStandardizingSteps && last_gain >= kLastGain; ++done) {
    Vector step = -solve_symmetric(here.hessian, here.gradient);
    const double gain = -step.dot(here.gradient);
    const bool is_trusted = gain < kTrustedGain;
    if (!step.allFinite() || (is_trusted && gain >= last_gain)) return;
    last_gain = gain;
    const double most = here.value + (is_trusted ? 1 : 0);
    for (int halving = 0; gain >= kLastGain && !((here = after(step)).value < most); ++halving) {
      if (halving == kMostStepHalvings) return;
      step /= 2;
    }
    bias += step.head(linear);
    precision += step.tail(linear);
  }
}

}  // namespace rbmnet
