// The core's matrix types, and the linear algebra that it shares.
//
// Matrices over hidden units have one row for each unit: weights are units x features, and hidden
// inputs are units x samples. Each feature's or sample's values are then contiguous.
#ifndef RBMNET_CORE_SUPPORT_LINALG_H
#define RBMNET_CORE_SUPPORT_LINALG_H

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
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

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
// Added to a divisor that may be zero.
constexpr double kTiny = 1e-300;

template <typename Container>
Index length(const Container& items) {
  return static_cast<Index>(items.size());
}

inline Indices first_indices(Index count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// Comparing the numbers themselves is slower, for the sake of NaN.
inline std::uint64_t bits_but_sign(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits << 1;
}

inline bool are_zeros(const double* values, Index count) {
  // Zeros fall at random, so a run of values is tested without a branch.
  constexpr Index kRun = 4;
  std::uint64_t bits = 0;
  Index at = 0;
  for (; at + kRun <= count; at += kRun) {
    bits |= bits_but_sign(values[at]) | bits_but_sign(values[at + 1]) |
            bits_but_sign(values[at + 2]) | bits_but_sign(values[at + 3]);
    if (at % (kRun * kRun) == kRun * (kRun - 1) && bits != 0) return false;
  }
  for (; at < count; ++at) bits |= bits_but_sign(values[at]);
  return bits == 0;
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
Matrix pick_rows(const MatrixView& matrix, const Indices& rows);
Vector pick(const Vector& values, const Indices& positions);
// The inverse of pick_rows().
void put_rows(const MatrixView& part, const Indices& rows, MatrixSlot whole);

// The log odds of probabilities that are first kept `margin` away from 0 and 1.
Matrix clipped_logit(const MatrixView& probabilities, double margin);

Matrix exponential(Matrix table);
// Turns log weights into probabilities, and returns the log of their former sum.
double normalize_log_weights(Matrix& table);
inline double log_add_exp(double a, double b) {
  return std::min(a, b) == -kInfinity ? std::max(a, b)
                                      : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}
inline double log_sum_exp(Matrix table) { return normalize_log_weights(table); }

// Solves a symmetric positive semi-definite system.
Matrix solve_symmetric(const Matrix& matrix, const Matrix& right_sides);
bool is_positive_definite(const Matrix& matrix);
// U^-1 * right_sides, where U'U is the Cholesky factorisation of the matrix.
Matrix solve_cholesky_factor(const Matrix& matrix, const Matrix& right_sides);

// Of a symmetric matrix. Unless that is positive definite, they are zero and minus infinity.
struct Inverse {
  Matrix matrix;
  double log_determinant;
};
Inverse invert_definite(const Matrix& matrix);

struct Spectrum {
  Vector values;   // decreasing
  Matrix vectors;  // in columns
};
Spectrum symmetric_spectrum(const Matrix& matrix);

}  // namespace rbmnet

#endif
