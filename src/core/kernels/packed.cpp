#include "core/kernels/packed.h"

#define RBMNET_KERNEL_IS_WIDE
#define RBMNET_KERNEL_BODY "core/kernels/packed_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

template <typename T>
void add_inner_products(const Packed<T>& left, const Packed<T>& right, double* total) {
  RBMNET_DISPATCH_WIDE(true, add_inner_columns<T>)(left, right, total, 0);
}

template <typename T>
void add_combinations(const Packed<T>& from, const Index* chosen, const T* factors, Index outputs,
                      T* total) {
  RBMNET_DISPATCH_WIDE(true, combine_columns<T>)(from, chosen, factors, outputs, total, 0);
}

template void add_inner_products(const Packed<float>&, const Packed<float>&, double*);
template void add_inner_products(const Packed<double>&, const Packed<double>&, double*);
template void add_combinations(const Packed<float>&, const Index*, const float*, Index, float*);
template void add_combinations(const Packed<double>&, const Index*, const double*, Index, double*);

}  // namespace rbmnet
