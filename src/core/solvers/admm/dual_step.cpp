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
  covariance_ = nearly_definite(before - sensitivity_.solve(residual), deficit_);
  return off_diagonal(residual - sensitivity_.own().cwiseProduct(before - covariance_));
}

void DualVariable::set_sensitivity(Sensitivity fresh) {
  fresh.limit_fall(sensitivity_);
  sensitivity_ = std::move(fresh);
}

double proximal_weight(const Matrix& covariance, double margin) {
  constexpr double kSafety = 3;
  constexpr int kMostDoublings = 12;
  double weight = 0;
  for (int attempt = 0; attempt < kMostDoublings; ++attempt, weight = 2 * weight + margin) {
    Matrix trial = covariance;
    trial.diagonal() *= 1 + weight / kSafety - margin;
    if (is_positive_definite(trial)) break;
  }
  return weight;
}

}  // namespace rbmnet::admm
