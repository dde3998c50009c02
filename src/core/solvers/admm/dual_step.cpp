#include "core/solvers/admm/dual_step.h"

#include <utility>

#include "core/solvers/admm/ising_step.h"

namespace rbmnet::admm {
namespace {

constexpr double kSmallestVariance = 1e-12;

Vector diagonal_roots(const Matrix& matrix) {
  return tabulate(matrix.rows(), [&](Index at) { return std::sqrt(matrix(at, at)); });
}

// Of binary states drawn independently from the activations.
Matrix correlation_of(const Matrix& activations, const Vector& share) {
  const Matrix means = mapped(activations, [](double on) { return std::clamp(on, 0.0, 1.0); });
  const Vector mean = times(means, share);
  const Matrix covariance = mean_products(means, share) - times_t(mean, mean);
  Matrix correlation = scale_both(covariance, mapped(mean, [](double on) {
                                    return 1 / std::sqrt(on * (1 - on) + kSmallestVariance);
                                  }));
  correlation.diagonal().setOnes();
  return correlation;
}

// Raises the eigenvalues of the correlations that are below `-deficit`.
Matrix nearly_definite(const Matrix& covariance, double deficit) {
  const Vector sd = diagonal_roots(covariance);
  Matrix correlation = mapped(scale_both(covariance, sd.cwiseInverse()),
                              [](double own) { return std::clamp(own, -2.0, 2.0); });
  correlation.diagonal().array() += deficit;
  if (!is_positive_definite(correlation)) {
    const Spectrum spectrum = symmetric_spectrum(correlation);
    correlation = mean_products(spectrum.vectors, spectrum.values.cwiseMax(0.0));
    correlation =
        scale_both(correlation, diagonal_roots(correlation / (1 + deficit)).cwiseInverse());
  }
  correlation.diagonal().setOnes();
  return scale_both(correlation, sd);
}

}  // namespace

DualVariable::DualVariable(Matrix excess_correlation, double deficit)
    : deficit_(deficit),
      covariance_(std::move(excess_correlation)),
      data_correlation_(Matrix::Identity(covariance_.rows(), covariance_.rows())) {
  covariance_ += data_correlation_;
}

Matrix DualVariable::excess_correlation() const {
  return scale_both(covariance_, diagonal_roots(covariance_).cwiseInverse()) - data_correlation_;
}

double DualVariable::cost_of(const Matrix& residual) const {
  return scale_both(residual, diagonal_roots(covariance_)).squaredNorm() / 4;
}

void DualVariable::follow(const Matrix& activations, const Vector& share, const Vector& mean) {
  const Matrix excess = excess_correlation();
  data_correlation_ = correlation_of(activations, share);
  const Vector sd = (mean.array() * (1 - mean.array())).sqrt();
  covariance_ = nearly_definite(scale_both(data_correlation_ + excess, sd), deficit_);
}

Matrix DualVariable::step(const Matrix& residual) {
  const Matrix before = covariance_;
  covariance_ = nearly_definite(before - residual.cwiseQuotient(sensitivity_), deficit_);
  return off_diagonal(residual - sensitivity_.cwiseProduct(before - covariance_));
}

// A change in S_jk moves a feature's loading on k by -u_j (S^-1)_kk, if that loading is not zero,
// and likewise its loading on j. Here S is over the feature's own units alone. On average that
// shrinks the correlations by the probability that a second unit is among them.
Matrix coupling_sensitivity(const Matrix& overlaps, const Matrix& covariance, double proximal) {
  constexpr double kRidge = 0.005;            // S may be singular
  constexpr double kLeastSensitivity = 1e-3;  // of two units that share no feature
  constexpr double kVarianceAllowance = 1.2;  // sigma responds too
  const Index units = covariance.rows();
  const double alone = overlaps.trace();
  const double density =
      (overlaps.sum() - alone) / (static_cast<double>(units - 1) * alone + kTiny);
  Matrix shrunk = std::min(density, 1.0) * covariance;
  shrunk.diagonal() = (1 + kRidge + proximal) * covariance.diagonal();
  const Matrix precision = solve_symmetric(shrunk, Matrix::Identity(units, units));
  const Vector diagonal = precision.diagonal().cwiseMax(covariance.diagonal().cwiseInverse());
  return mapped(symmetric_part(scale_columns(overlaps, diagonal)),
                [](double half) { return 2 * kVarianceAllowance * half + kLeastSensitivity; });
}

double proximal_weight(const Matrix& covariance) {
  constexpr double kMargin = 0.02;
  constexpr double kSafety = 3;
  constexpr int kMostDoublings = 12;
  double weight = 0;
  for (int attempt = 0; attempt < kMostDoublings; ++attempt, weight = 2 * weight + kMargin) {
    Matrix trial = covariance;
    trial.diagonal() *= 1 + weight / kSafety - kMargin;
    if (is_positive_definite(trial)) break;
  }
  return weight;
}

}  // namespace rbmnet::admm
