// A tile of features as the lasso kernels take it: features in rows, padded to a whole packed
// column.
#ifndef RBMNET_CORE_SOLVERS_PACKING_H
#define RBMNET_CORE_SOLVERS_PACKING_H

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
  Table<T> packed = Table<T>::Constant(packed_length(length(features)), by_feature.rows(), padding);
  for (Index at = 0; at < length(features); ++at) {
    for (Index unit = 0; unit < packed.cols(); ++unit)
      packed(at, unit) = static_cast<T>(by_feature(unit, features[at]));
  }
  return packed;
}

// One column if all of a feature's weights have the same L1 term, which is at least `least`.
template <typename T>
Table<T> packed_l1(const ElasticNet& penalty, const Indices& features, T least) {
  const PackedVector<T> l1 = pack<T>(penalty.l1, features, 0);
  const Index columns = penalty.has_support() ? penalty.support.rows() : 1;
  return tabulate<Table<T>>(l1.size(), columns, [&](Index at, Index unit) {
    const bool is_barred = at < length(features) && !penalty.allows(unit, features[at]);
    return is_barred ? kBeyondReach : std::max(l1[at], least);
  });
}

template <typename Dense>
LassoArray<typename Dense::Scalar> lasso_array(const Dense& values) {
  return {values.data(), values.cols() == 1 ? 0 : values.rows()};
}

}  // namespace rbmnet

#endif
