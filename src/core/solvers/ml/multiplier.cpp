#include "core/solvers/ml/multiplier.h"

#include <utility>

namespace rbmnet {
namespace {

constexpr double kSmallestVariance = 1e-12;

Matrix scaled_by(const Matrix& matrix, const Vector& scale) {
  return scale.asDiagonal() * matrix * scale.asDiagonal();
}

// Of binary states drawn independently from the activations.
Matrix correlation_of(const Matrix& activations, const Vector& share) {
  const Matrix chances = activations.array().max(0.0).min(1.0);
  const Vector mean = times(chances, share);
  const Matrix covariance = times_t(chances * share.asDiagonal(), chances) - times_t(mean, mean);
  Matrix correlation =
      scaled_by(covariance, (mean.array() * (1 - mean.array()) + kSmallestVariance).rsqrt());
  correlation.diagonal().setOnes();
  return correlation;
}

// Raises the eigenvalues of the correlations that are below `-deficit`.
Matrix nearly_definite(const Matrix& covariance, double deficit) {
  const Vector sd = covariance.diagonal().cwiseSqrt();
  Matrix correlation = scaled_by(covariance, sd.cwiseInverse()).array().max(-2.0).min(2.0);
  correlation.diagonal().array() += deficit;
  if (!is_positive_definite(correlation)) {
    const Spectrum spectrum = symmetric_spectrum(correlation);
    correlation =
        times_t(spectrum.vectors * spectrum.values.cwiseMax(0.0).asDiagonal(), spectrum.vectors);
    correlation = scaled_by(correlation, ((1 + deficit) / correlation.diagonal().array()).sqrt());
  }
  correlation.diagonal().setOnes();
  return scaled_by(correlation, sd);
}

}  // namespace

Multiplier::Multiplier(Matrix excess_correlation, double deficit)
    : deficit_(deficit),
      covariance_(std::move(excess_correlation)),
      data_correlation_(Matrix::Identity(covariance_.rows(), covariance_.rows())) {
  covariance_ += data_correlation_;
}

Matrix Multiplier::excess_correlation() const {
  return scaled_by(covariance_, covariance_.diagonal().array().rsqrt()) - data_correlation_;
}

double Multiplier::loss_of(const Matrix& slack) const {
  return scaled_by(slack, covariance_.diagonal().cwiseSqrt()).squaredNorm() / 4;
}

void Multiplier::follow(const Matrix& activations, const Vector& share, const Vector& mean) {
  const Matrix excess = excess_correlation();
  data_correlation_ = correlation_of(activations, share);
  const Vector sd = (mean.array() * (1 - mean.array())).sqrt();
  covariance_ = nearly_definite(scaled_by(data_correlation_ + excess, sd), deficit_);
}

void Multiplier::note_stiffness(Stiffness fresh) {
  fresh.remember(stiffness_);
  stiffness_ = std::move(fresh);
}

void Multiplier::step(const Matrix& slack) {
  covariance_ = nearly_definite(covariance_ - stiffness_.solve(slack), deficit_);
}

double needed_anchoring(const Matrix& covariance) {
  constexpr double kMargin = 0.02;
  constexpr double kSafety = 3;
  constexpr int kMostDoublings = 12;
  double anchoring = 0;
  for (int attempt = 0; attempt < kMostDoublings; ++attempt, anchoring = 2 * anchoring + kMargin) {
    Matrix trial = covariance;
    trial.diagonal() *= 1 + anchoring / kSafety - kMargin;
    if (is_positive_definite(trial)) break;
  }
  return anchoring;
}

}  // namespace rbmnet
