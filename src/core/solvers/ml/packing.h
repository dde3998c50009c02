// A tile of features as the lasso kernels take it: features in rows, padded to a whole packed
// column.
#ifndef RBMNET_CORE_SOLVERS_ML_PACKING_H
#define RBMNET_CORE_SOLVERS_ML_PACKING_H

#include <algorithm>

#include "core/kernels/lasso.h"
#include "core/model/problem.h"

namespace rbmnet {

// Penalties, limits and variances beyond this are as good as infinite, and their products finite.
constexpr double kBeyondReach = 1e15;

template <typename T>
using PackedVector = Eigen::Array<T, Eigen::Dynamic, 1>;

template <typename T>
PackedVector<T> pack(const Vector& values, const Indices& features, T padding) {
  PackedVector<T> column = PackedVector<T>::Constant(packed_length(length(features)), padding);
  for (Index at = 0; at < length(features); ++at) {
    column[at] = static_cast<T>(std::clamp(values[features[at]], -kBeyondReach, kBeyondReach));
  }
  return column;
}

template <typename T>
Table<T> pack_rows(const Matrix& by_feature, const Indices& features, T padding) {
  Table<T> packed(packed_length(length(features)), by_feature.rows());
  for (Index at = 0; at < length(features); ++at) {
    packed.row(at) = by_feature.col(features[at]).cast<T>();
  }
  packed.bottomRows(packed.rows() - length(features)).setConstant(padding);
  return packed;
}

// One column if all of a feature's weights have the same L1 term, which is at least `least`.
template <typename T>
Table<T> packed_l1(const ElasticNet& penalty, const Indices& features, T least) {
  Table<T> l1 = pack<T>(penalty.l1, features, 0).max(least);
  if (!penalty.has_support()) return l1;
  return (pack_rows<T>(penalty.support, features, 0).array() != 0)
      .select(l1.replicate(1, penalty.support.rows()), static_cast<T>(kBeyondReach));
}

template <typename Dense>
LassoArray<typename Dense::Scalar> lasso_array(const Dense& values) {
  return {values.data(), values.cols() == 1 ? 0 : values.rows()};
}

}  // namespace rbmnet

#endif
