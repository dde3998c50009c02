// A tile of features as the lasso kernels take it: features in rows, padded to a whole strip.
#ifndef RBMNET_CORE_ML_FEATURE_STRIPS_H
#define RBMNET_CORE_ML_FEATURE_STRIPS_H

#include <algorithm>

#include "core/kernels/lasso.h"
#include "core/problem.h"

namespace rbmnet {

// Penalties, limits and variances beyond this are as good as infinite, and their products finite.
constexpr double kBeyondReach = 1e15;

template <typename T>
using Strip = Eigen::Array<T, Eigen::Dynamic, 1>;

template <typename T>
Strip<T> strip_of(const Vector& values, const Indices& features, T padding) {
  Strip<T> strip = Strip<T>::Constant(strip_length(length(features)), padding);
  for (Index at = 0; at < length(features); ++at) {
    strip[at] = static_cast<T>(std::clamp(values[features[at]], -kBeyondReach, kBeyondReach));
  }
  return strip;
}

template <typename T>
Table<T> strips_of(const Matrix& by_feature, const Indices& features, T padding) {
  Table<T> strips(strip_length(length(features)), by_feature.rows());
  for (Index at = 0; at < length(features); ++at) {
    strips.row(at) = by_feature.col(features[at]).cast<T>();
  }
  strips.bottomRows(strips.rows() - length(features)).setConstant(padding);
  return strips;
}

// One column if all of a feature's weights have the same L1 term, which is at least `least`.
template <typename T>
Table<T> l1_strips(const Penalty& penalty, const Indices& features, T least) {
  Table<T> l1 = strip_of<T>(penalty.l1, features, 0).max(least);
  if (penalty.support.size() == 0) return l1;
  return (strips_of<T>(penalty.support, features, 0).array() != 0)
      .select(l1.replicate(1, penalty.support.rows()), static_cast<T>(kBeyondReach));
}

template <typename Dense>
LassoArray<typename Dense::Scalar> lasso_array(const Dense& values) {
  return {values.data(), values.cols() == 1 ? 0 : values.rows()};
}

}  // namespace rbmnet

#endif
