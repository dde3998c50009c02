#include "core/ml/multiplier.h"

namespace rbmnet {

Matrix scaled_by(const Matrix& matrix, const Vector& scale) {
  return scale.asDiagonal() * matrix * scale.asDiagonal();
}

Matrix correlation_of(const Matrix& codes, const Vector& share) {
  const Matrix chances = codes.array().max(0.0).min(1.0);
  const Vector mean = times(chances, share);
  const Matrix covariance = times_t(chances * share.asDiagonal(), chances) - times_t(mean, mean);
  Matrix correlation = scaled_by(covariance, (mean.array() * (1 - mean.array()) + 1e-12).rsqrt());
  correlation.diagonal().setOnes();
  return correlation;
}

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

double needed_anchoring(const Matrix& covariance) {
  constexpr double kMargin = 0.02;
  constexpr double kSafety = 3;
  double anchoring = 0;
  for (int attempt = 0; attempt < 12; ++attempt, anchoring = 2 * anchoring + kMargin) {
    Matrix trial = covariance;
    trial.diagonal() *= 1 + anchoring / kSafety - kMargin;
    if (is_positive_definite(trial)) break;
  }
  return anchoring;
}

}  // namespace rbmnet
