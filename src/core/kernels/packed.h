// Products of packed panels. A panel is a run of neighbouring features, and is packed into one
// contiguous column for each sample or hidden unit.
#ifndef RBMNET_CORE_KERNELS_PACKED_H
#define RBMNET_CORE_KERNELS_PACKED_H

#include "core/kernels/isa.h"

namespace rbmnet {

constexpr Index kPackMultiple = 16;
// Not a power of two, whose packed columns would compete for the same cache sets.
constexpr Index kPanelWidth = 15 * kPackMultiple;

constexpr Index packed_length(Index features) {
  return (features + kPackMultiple - 1) / kPackMultiple * kPackMultiple;
}

// `count` packed columns, end to end. Their length is a multiple of kPackMultiple.
template <typename T>
struct Packed {
  const T* values;
  Index length;
  Index count;
};

// Adds the inner product of each left packed column with each right one to a left x right matrix.
template <typename T>
void add_inner_products(const Packed<T>& left, const Packed<T>& right, double* total);

// To each of `outputs` packed columns of `total`, adds a combination of the `chosen` packed
// columns, of which there are from.count. `factors` is outputs x chosen.
template <typename T>
void add_combinations(const Packed<T>& from, const Index* chosen, const T* factors, Index outputs,
                      T* total);

}  // namespace rbmnet

#endif
