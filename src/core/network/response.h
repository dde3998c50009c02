// The loss of a network's outputs against the labels.
#ifndef RBMNET_CORE_NETWORK_RESPONSE_H
#define RBMNET_CORE_NETWORK_RESPONSE_H

#include <cstdint>

#include "core/support/linalg.h"

namespace rbmnet {

enum class ResponseFamily : std::uint8_t { kGaussian, kBinomial, kMultinomial, kCox };

struct Loss {
  double value;
  Matrix gradient;  // outputs x samples
};

struct Response {
  ResponseFamily family;
  // Outputs x samples: the numbers, the indicators of the classes, or for Cox those of an event.
  Matrix targets;
  // For Cox. A sample is at risk only beside those of its own stratum.
  Vector times;
  Vector strata;

  // The weighted mean over the samples of the negative log-likelihood: with unit variance and no
  // constant for Gaussian, and Efron's partial one for Cox. Samples of weight zero play no part.
  Loss loss(const Matrix& links, const Vector& weights) const;
};

}  // namespace rbmnet

#endif
