// Products whose long side lies along strips: runs of neighbouring features, one run for each
// sample or hidden unit.
#ifndef RBMNET_CORE_KERNELS_STRIPS_H
#define RBMNET_CORE_KERNELS_STRIPS_H

#include "core/kernels/isa.h"

namespace rbmnet {

constexpr Index kStripMultiple = 16;
// Not a power of two, whose strips would compete for the same cache sets.
constexpr Index kLongestStrip = 15 * kStripMultiple;

constexpr Index strip_length(Index features) {
  return (features + kStripMultiple - 1) / kStripMultiple * kStripMultiple;
}

// `count` strips, end to end. Their length is a multiple of kStripMultiple.
template <typename T>
struct Strips {
  const T* values;
  Index length;
  Index count;
};

// Adds the inner product of each left strip with each right one to a left x right matrix.
template <typename T>
void add_inner_products(const Strips<T>& left, const Strips<T>& right, double* total);

// To each of `outputs` strips of `total`, adds a combination of the `chosen` strips, of which there
// are from.count. `factors` is outputs x chosen.
template <typename T>
void add_combinations(const Strips<T>& from, const Index* chosen, const T* factors, Index outputs,
                      T* total);

}  // namespace rbmnet

#endif
