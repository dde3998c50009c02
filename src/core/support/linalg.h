// The core's matrix types, and the linear algebra that it shares.
//
// Matrices over hidden units have one row for each unit: weights are units x features, and hidden
// inputs are units x samples. Each feature's or sample's values are then contiguous.
#ifndef RBMNET_CORE_SUPPORT_LINALG_H
#define RBMNET_CORE_SUPPORT_LINALG_H

#include <numeric>
#include <vector>

#include "core/kernels/isa.h"
#include "core/support/eigen.h"

namespace rbmnet {

template <typename T>
using Table = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using MatrixView = Eigen::Ref<const Matrix>;
using MatrixSlot = Eigen::Ref<Matrix>;
using Indices = std::vector<Index>;

template <typename Container>
Index length(const Container& items) {
  return static_cast<Index>(items.size());
}

inline Indices first_indices(Index count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

inline Indices slice(const Indices& items, Index begin, Index count) {
  return {items.begin() + begin, items.begin() + begin + count};
}

// These run on the vector kernels, several times faster than Eigen under R's default flags.
// The suffix _t transposes the right factor.
Matrix times(const MatrixView& left, const MatrixView& right);
Matrix times_t(const MatrixView& left, const MatrixView& right);
void add_times(const MatrixView& left, const MatrixView& right, MatrixSlot total);
void add_times_t(const MatrixView& left, const MatrixView& right, MatrixSlot total);

// The positions of the values, from the least to the greatest.
Indices ranked(const Vector& values);

Matrix pick_columns(const MatrixView& matrix, const Indices& columns);
Vector pick(const Vector& values, const Indices& positions);

// Solves a symmetric positive semi-definite system.
Matrix solve_symmetric(const Matrix& matrix, const Matrix& right_sides);
bool is_positive_definite(const Matrix& matrix);

struct Spectrum {
  Vector values;   // decreasing
  Matrix vectors;  // in columns
};
Spectrum symmetric_spectrum(const Matrix& matrix);

}  // namespace rbmnet

#endif
