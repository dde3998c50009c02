#include "core/support/tables.h"

namespace rbmnet {

Indices nonzero_places(const Vector& values) {
  return which(values.size(), [&](Index at) { return values[at] != 0; });
}

Indices zero_places(const Vector& values) {
  return which(values.size(), [&](Index at) { return values[at] == 0; });
}

Matrix repeat(const Vector& column, Index count) {
  return tabulate(column.size(), count, [&](Index row, Index) { return column[row]; });
}

Matrix shift_rows(Matrix matrix, const Vector& shifts) {
  for (Index column = 0; column < matrix.cols(); ++column) matrix.col(column) += shifts;
  return matrix;
}

Matrix scale_rows(Matrix matrix, const Vector& factors) {
  for (Index column = 0; column < matrix.cols(); ++column) {
    for (Index row = 0; row < matrix.rows(); ++row) matrix(row, column) *= factors[row];
  }
  return matrix;
}

Matrix scale_columns(Matrix matrix, const Vector& factors) {
  for (Index column = 0; column < matrix.cols(); ++column) matrix.col(column) *= factors[column];
  return matrix;
}

Matrix scale_both(Matrix matrix, const Vector& factors) {
  return scale_columns(scale_rows(std::move(matrix), factors), factors);
}

Matrix diagonal_matrix(const Vector& diagonal) {
  return tabulate(diagonal.size(), diagonal.size(),
                  [&](Index row, Index column) { return row == column ? diagonal[row] : 0; });
}

Matrix symmetric_part(const Matrix& matrix) {
  return tabulate(matrix.rows(), matrix.rows(),
                  [&](Index j, Index k) { return (matrix(j, k) + matrix(k, j)) / 2; });
}

Vector row_sums(const Matrix& matrix) { return times(matrix, Vector(Vector::Ones(matrix.cols()))); }

Vector column_sums(const Matrix& matrix) {
  return tabulate(matrix.cols(), [&](Index column) { return matrix.col(column).sum(); });
}

Matrix centered_rows(const Matrix& rows, const Vector& share) {
  return shift_rows(rows, Vector(-times(rows, share)));
}

Vector mean_squares(const Matrix& rows, const Vector& share) {
  return times(mapped(rows, square), share);
}

Matrix mean_products(const Matrix& rows, const Vector& share) {
  return times_t(scale_columns(rows, share), rows);
}

}  // namespace rbmnet
