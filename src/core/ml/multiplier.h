// The multiplier of the splitting, which is the covariance of h that the features assume.
#ifndef RBMNET_CORE_ML_MULTIPLIER_H
#define RBMNET_CORE_ML_MULTIPLIER_H

#include "core/linalg.h"

namespace rbmnet {

// diag(scale) * matrix * diag(scale)
Matrix scaled_by(const Matrix& matrix, const Vector& scale);

// Of binary states drawn independently from the codes.
Matrix correlation_of(const Matrix& codes, const Vector& share);

// Raises the eigenvalues of the correlations that are below `-deficit`.
Matrix nearly_definite(const Matrix& covariance, double deficit);

// A multiple of its diagonal that makes a covariance definite with room to spare.
double needed_anchoring(const Matrix& covariance);

}  // namespace rbmnet

#endif
