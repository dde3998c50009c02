// An inexact Newton direction, for unknowns that are held in a matrix.
#ifndef RBMNET_CORE_SUPPORT_CONJUGATE_GRADIENTS_H
#define RBMNET_CORE_SUPPORT_CONJUGATE_GRADIENTS_H

#include <utility>

#include "core/support/linalg.h"

namespace rbmnet {

// Solves hessian_times(direction) = -gradient under the product `inner`. `precondition` divides by
// something like the Hessian.
template <typename Precondition, typename HessianTimes, typename Inner>
Matrix conjugate_gradients(const Matrix& gradient, Precondition precondition,
                           HessianTimes hessian_times, Inner inner) {
  constexpr int kMostSteps = 50;
  // Of the first squared residual. That is enough, as more Newton steps follow.
  constexpr double kReduction = 1e-2;
  Matrix direction = Matrix::Zero(gradient.rows(), gradient.cols());
  Matrix residual = -gradient;
  Matrix search = precondition(residual);
  double size = inner(residual, search);
  const double enough = kReduction * size;
  for (int step = 0; step < kMostSteps && size > enough; ++step) {
    const Matrix bent = hessian_times(search);
    const double stride = size / inner(search, bent);
    direction += stride * search;
    residual -= stride * bent;
    const Matrix scaled = precondition(residual);
    const double previous = std::exchange(size, inner(residual, scaled));
    search = scaled + (size / previous) * search;
  }
  return direction;
}

// The preconditioner of a Hessian's diagonal.
inline auto dividing_by(const Matrix& diagonal) {
  return [inverse = Matrix(diagonal.cwiseInverse())](const Matrix& residual) -> Matrix {
    return residual.cwiseProduct(inverse);
  };
}

}  // namespace rbmnet

#endif
