// Work on each entry, row or column of a matrix.
//
// Every Eigen expression is a type of its own, and a long one takes a tenth of a second to compile.
// So formulas outside the hot loops are written for one entry, and common ones are compiled once.
#ifndef RBMNET_CORE_SUPPORT_TABLES_H
#define RBMNET_CORE_SUPPORT_TABLES_H

#include <type_traits>

#include "core/support/linalg.h"

namespace rbmnet {

template <typename Result = Vector, typename Entry>
Result tabulate(Index size, Entry entry) {
  Result result(size);
  for (Index at = 0; at < size; ++at) result[at] = static_cast<typename Result::Scalar>(entry(at));
  return result;
}

template <typename Result = Matrix, typename Entry>
Result tabulate(Index rows, Index columns, Entry entry) {
  Result result(rows, columns);
  for (Index column = 0; column < columns; ++column) {
    for (Index row = 0; row < rows; ++row)
      result(row, column) = static_cast<typename Result::Scalar>(entry(row, column));
  }
  return result;
}

template <typename Dense, typename Function>
Dense mapped(Dense values, Function function) {
  static_assert(std::is_same_v<Dense, typename Dense::PlainObject>, "a view would be overwritten");
  std::transform(values.data(), values.data() + values.size(), values.data(), function);
  return values;
}

template <typename Term>
double sum_of(Index count, Term term) {
  double total = 0;
  for (Index at = 0; at < count; ++at) total += term(at);
  return total;
}

// It has no branch to mispredict.
template <typename Test>
Indices which(Index count, Test test) {
  Indices found(count);
  Index kept = 0;
  for (Index at = 0; at < count; ++at) {
    found[kept] = at;
    kept += test(at) ? 1 : 0;
  }
  found.resize(kept);
  return found;
}

inline double square(double value) { return value * value; }
inline double cube(double value) { return value * value * value; }

Indices nonzero_places(const Vector& values);
Indices zero_places(const Vector& values);

Matrix repeat(const Vector& column, Index count);
Matrix shift_rows(Matrix matrix, const Vector& shifts);
Matrix scale_rows(Matrix matrix, const Vector& factors);
Matrix scale_columns(Matrix matrix, const Vector& factors);
Matrix scale_both(Matrix matrix, const Vector& factors);
Matrix diagonal_matrix(const Vector& diagonal);
Matrix symmetric_part(const Matrix& matrix);
Vector row_sums(const Matrix& matrix);
Vector column_sums(const Matrix& matrix);

// Of the rows, with a weight for each column.
Matrix centered_rows(const Matrix& rows, const Vector& share);
Vector mean_squares(const Matrix& rows, const Vector& share);
Matrix mean_products(const Matrix& rows, const Vector& share);

}  // namespace rbmnet

#endif
