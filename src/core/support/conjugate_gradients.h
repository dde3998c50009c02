// An inexact Newton direction, for unknowns that are held in a matrix.
#ifndef RBMNET_CORE_SUPPORT_CONJUGATE_GRADIENTS_H
#define RBMNET_CORE_SUPPORT_CONJUGATE_GRADIENTS_H

#include <utility>

#include "core/support/linalg.h"

namespace rbmnet {

// Solves hessian_times(direction) = -gradient under the product `inner`, with `diagonal` as the
// preconditioner.
template <typename HessianTimes, typename Inner>
Matrix conjugate_gradients(const Matrix& gradient, const Matrix& diagonal,
                           HessianTimes hessian_times, Inner inner) {
  constexpr int kMostSteps = 50;
  // Of the first squared residual. That is enough, as more Newton steps follow.
  constexpr double kReduction = 1e-2;
  const Matrix preconditioner = diagonal.cwiseInverse();
  Matrix direction = Matrix::Zero(gradient.rows(), gradient.cols());
  Matrix residual = -gradient;
  Matrix search = residual.cwiseProduct(preconditioner);
  double size = inner(residual, search);
  const double enough = kReduction * size;
  for (int step = 0; step < kMostSteps && size > enough; ++step) {
    const Matrix bent = hessian_times(search);
    const double stride = size / inner(search, bent);
    direction += stride * search;
    residual -= stride * bent;
    const Matrix scaled = residual.cwiseProduct(preconditioner);
    const double previous = std::exchange(size, inner(residual, scaled));
    search = scaled + (size / previous) * search;
  }
  return direction;
}

}  // namespace rbmnet

#endif
