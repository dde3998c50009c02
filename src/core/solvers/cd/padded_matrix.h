// Single-precision matrices for the kernels of contrastive divergence.
#ifndef RBMNET_CORE_SOLVERS_CD_PADDED_MATRIX_H
#define RBMNET_CORE_SOLVERS_CD_PADDED_MATRIX_H

#include <cstdint>

#include "core/kernels/cd.h"
#include "core/kernels/product.h"
#include "core/support/tables.h"

namespace rbmnet::cd {

using Singles = Eigen::Map<Eigen::MatrixXf>;
using ConstSingles = Eigen::Map<const Eigen::MatrixXf>;
using SingleArray = Eigen::ArrayXf;

// A matrix padded with rows of zeros, so that every column starts on a vector boundary.
class PaddedMatrix {
 public:
  PaddedMatrix() = default;
  PaddedMatrix(Index rows, Index cols) { reset(rows, cols); }
  PaddedMatrix(const PaddedMatrix&) = delete;
  PaddedMatrix& operator=(const PaddedMatrix&) = delete;
  PaddedMatrix(PaddedMatrix&&) = default;
  PaddedMatrix& operator=(PaddedMatrix&&) = default;
  ~PaddedMatrix() = default;

  // Changes the shape, and leaves the values undefined.
  void reshape(Index rows, Index cols) {
    rows_ = padded(rows);
    cols_ = cols;
    if (storage_.size() < rows_ * cols + kLine) storage_.resize(rows_ * cols + kLine);
    const auto address = reinterpret_cast<std::uintptr_t>(storage_.data());
    start_ = kLine - static_cast<Index>(address / sizeof(float) % kLine);
  }

  void reset(Index rows, Index cols) {
    reshape(rows, cols);
    all().setZero();
  }

  void assign(const Matrix& values) {
    reset(values.rows(), values.cols());
    for (Index at = 0; at < cols_; ++at) std::copy_n(values.col(at).data(), values.rows(), col(at));
  }

  // The first rows, in double precision.
  Matrix top(Index count) const {
    return tabulate(count, cols_, [&](Index row, Index at) { return col(at)[row]; });
  }

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  float* col(Index at) { return storage_.data() + start_ + at * rows_; }
  const float* col(Index at) const { return storage_.data() + start_ + at * rows_; }
  Singles all() { return {col(0), rows_, cols_}; }
  ConstSingles all() const { return {col(0), rows_, cols_}; }

 private:
  static constexpr Index kLine = 16;
  Eigen::VectorXf storage_;
  Index start_ = 0;
  Index rows_ = 0;
  Index cols_ = 0;
};

// `right` may be any view, transposed or not.
template <typename Left, typename Right>
Product<float> product_into(const Left& left, const Right& right, PaddedMatrix& total,
                            bool accumulates) {
  return {total.rows(),       right.cols(), right.rows(),      left.data(),
          left.outerStride(), right.data(), right.rowStride(), right.colStride(),
          total.col(0),       total.rows(), accumulates};
}

template <typename Left, typename Right>
void set_product(const Left& left, const Right& right, PaddedMatrix& total) {
  multiply(product_into(left, right, total, false));
}

template <typename Left, typename Right>
void add_product(const Left& left, const Right& right, PaddedMatrix& total) {
  multiply(product_into(left, right, total, true));
}

}  // namespace rbmnet::cd

#endif
