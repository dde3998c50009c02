// The core's matrix types, and the linear algebra that it shares.
//
// Matrices over hidden units have one row for each unit: weights are units x features, and hidden
// inputs are units x samples. Each feature's or sample's values are then contiguous.
#ifndef RBMNET_CORE_LINALG_H
#define RBMNET_CORE_LINALG_H

#include <Eigen/Core>
#include <vector>

#include "core/kernels/isa.h"

namespace rbmnet {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using MatrixView = Eigen::Ref<const Matrix>;
using MatrixSlot = Eigen::Ref<Matrix>;
using Indices = std::vector<Index>;

template <typename Container>
Index length(const Container& items) {
  return static_cast<Index>(items.size());
}

// These run on the vector kernels, several times faster than Eigen under R's default flags.
// The suffix _t transposes the right factor.
Matrix times(const MatrixView& left, const MatrixView& right);
Matrix times_t(const MatrixView& left, const MatrixView& right);
void add_times(const MatrixView& left, const MatrixView& right, MatrixSlot total);
void add_times_t(const MatrixView& left, const MatrixView& right, MatrixSlot total);

Matrix pick_columns(const MatrixView& matrix, const Indices& columns);
Vector pick(const Vector& values, const Indices& positions);

// Solves a symmetric positive semi-definite system.
Vector solve_symmetric(const Matrix& matrix, const Vector& right_side);

struct Spectrum {
  Vector values;   // decreasing
  Matrix vectors;  // in columns
};
Spectrum symmetric_spectrum(const Matrix& matrix);

}  // namespace rbmnet

#endif
