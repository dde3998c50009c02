#include "core/kernels/strips.h"

#define RBMNET_KERNEL_BODY "core/kernels/strips_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

template <typename T>
void add_inner_products(const Strips<T>& left, const Strips<T>& right, double* total) {
  RBMNET_DISPATCH(add_inner_strips<T>)(left, right, total);
}

template <typename T>
void add_combinations(const Strips<T>& from, const Index* chosen, const T* factors, Index outputs,
                      T* total) {
  RBMNET_DISPATCH(combine_strips<T>)(from, chosen, factors, outputs, total, 0);
}

template void add_inner_products(const Strips<float>&, const Strips<float>&, double*);
template void add_inner_products(const Strips<double>&, const Strips<double>&, double*);
template void add_combinations(const Strips<float>&, const Index*, const float*, Index, float*);
template void add_combinations(const Strips<double>&, const Index*, const double*, Index, double*);

}  // namespace rbmnet
