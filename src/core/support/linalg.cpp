#include "core/support/linalg.h"

#include <optional>

#include "core/kernels/elementwise.h"
#include "core/kernels/product.h"
#include "core/support/eigen_solvers.h"
#include "core/support/tables.h"

namespace rbmnet {
namespace {

void multiply_into(const MatrixView& left, const MatrixView& right, bool transpose, bool accumulate,
                   MatrixSlot& out) {
  const Index stride = right.outerStride();
  multiply(Product<double>{out.rows(), out.cols(), left.cols(), left.data(), left.outerStride(),
                           right.data(), transpose ? stride : 1, transpose ? 1 : stride, out.data(),
                           out.outerStride(), accumulate});
}

// L of L L', in the lower triangle, if each pivot is above `least` times its entry of the diagonal.
// The vector kernels make it faster than Eigen's.
std::optional<Matrix> cholesky_factor(Matrix matrix, double least) {
  const Index size = matrix.rows();
  Vector row(size);
  for (Index at = 0; at < size; ++at) {
    double* column = &matrix(at, at);
    const double smallest = least * column[0];
    for (Index before = 0; before < at; ++before) row[before] = -matrix(at, before);
    multiply(Product<double>{size - at, 1, at, &matrix(at, 0), size, row.data(), 1, size, column,
                             size, true});
    if (!(column[0] > std::max(smallest, 0.0))) return std::nullopt;
    matrix.col(at).tail(size - at) *= 1 / std::sqrt(column[0]);
  }
  return matrix;
}

}  // namespace

Matrix times(const MatrixView& left, const MatrixView& right) {
  Matrix out(left.rows(), right.cols());
  MatrixSlot slot(out);
  multiply_into(left, right, false, false, slot);
  return out;
}

Matrix times_t(const MatrixView& left, const MatrixView& right) {
  Matrix out(left.rows(), right.rows());
  MatrixSlot slot(out);
  multiply_into(left, right, true, false, slot);
  return out;
}

void add_times(const MatrixView& left, const MatrixView& right, MatrixSlot total) {
  multiply_into(left, right, false, true, total);
}

void add_times_t(const MatrixView& left, const MatrixView& right, MatrixSlot total) {
  multiply_into(left, right, true, true, total);
}

Indices ranked(const Vector& values) {
  Indices order = first_indices(values.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return values[a] < values[b]; });
  return order;
}

Matrix pick_columns(const MatrixView& matrix, const Indices& columns) {
  Matrix picked(matrix.rows(), length(columns));
  for (Index at = 0; at < length(columns); ++at) picked.col(at) = matrix.col(columns[at]);
  return picked;
}

Vector pick(const Vector& values, const Indices& positions) {
  Vector picked(length(positions));
  for (Index at = 0; at < length(positions); ++at) picked[at] = values[positions[at]];
  return picked;
}

Matrix pick_rows(const MatrixView& matrix, const Indices& rows) {
  Matrix picked(length(rows), matrix.cols());
  for (Index column = 0; column < matrix.cols(); ++column) {
    for (Index at = 0; at < length(rows); ++at) picked(at, column) = matrix(rows[at], column);
  }
  return picked;
}

void put_rows(const MatrixView& part, const Indices& rows, MatrixSlot whole) {
  for (Index column = 0; column < part.cols(); ++column) {
    for (Index at = 0; at < length(rows); ++at) whole(rows[at], column) = part(at, column);
  }
}

Matrix clipped_logit(const MatrixView& probabilities, double margin) {
  return mapped(Matrix(probabilities), [&](double chance) {
    const double on = std::min(std::max(chance, margin), 1 - margin);
    return std::log(on / (1 - on));
  });
}

Matrix exponential(Matrix table) {
  exp_in_place(table.data(), table.size());
  return table;
}

double normalize_log_weights(Matrix& table) {
  const double largest = table.maxCoeff();
  table.array() -= largest;
  exp_in_place(table.data(), table.size());
  const double total = table.sum();
  table *= 1 / total;
  return largest + std::log(total);
}

Matrix solve_cholesky_factor(const Matrix& matrix, const Matrix& right_sides) {
  return matrix.llt().matrixU().solve(right_sides);
}

Matrix solve_symmetric(const Matrix& matrix, const Matrix& right_sides) {
  // Smaller pivots are rounding errors, and call for pivoting.
  constexpr double kLeastPivot = 1e-13;
  const std::optional<Matrix> factor = cholesky_factor(matrix, kLeastPivot);
  if (!factor) return matrix.ldlt().solve(right_sides);
  Matrix solution = right_sides;
  const Index size = matrix.rows();
  for (Index side = 0; side < solution.cols(); ++side) {
    auto own = solution.col(side);
    for (Index at = 0; at < size; ++at) {
      own[at] /= (*factor)(at, at);
      own.tail(size - at - 1) -= own[at] * factor->col(at).tail(size - at - 1);
    }
    for (Index at = size - 1; at >= 0; --at) {
      own[at] -= factor->col(at).tail(size - at - 1).dot(own.tail(size - at - 1));
      own[at] /= (*factor)(at, at);
    }
  }
  return solution;
}

bool is_positive_definite(const Matrix& matrix) { return cholesky_factor(matrix, 0).has_value(); }

Inverse invert_definite(const Matrix& matrix) {
  const Index size = matrix.rows();
  const std::optional<Matrix> factor = cholesky_factor(matrix, 0);
  if (!factor) return {Matrix::Zero(size, size), -kInfinity};
  // The inverse of L' is upper triangular, and each column of it follows from those before.
  Matrix root = Matrix::Zero(size, size);
  for (Index at = 0; at < size; ++at) {
    multiply(Product<double>{at, 1, at, root.data(), size, &(*factor)(at, 0), size, size,
                             &root(0, at), size, false});
    root(at, at) = -1;
    root.col(at).head(at + 1) *= -1 / (*factor)(at, at);
  }
  return {times_t(root, root), -2 * sum_of(size, [&](Index at) { return std::log(root(at, at)); })};
}

Spectrum symmetric_spectrum(const Matrix& matrix) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(matrix);
  Indices order = first_indices(matrix.rows());
  std::reverse(order.begin(), order.end());
  return {pick(solver.eigenvalues(), order), pick_columns(solver.eigenvectors(), order)};
}

}  // namespace rbmnet
