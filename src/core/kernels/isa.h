// Chooses among the builds of each kernel, at run time. See each_isa.h for AVX-512.
#ifndef RBMNET_CORE_KERNELS_ISA_H
#define RBMNET_CORE_KERNELS_ISA_H

#include <cstddef>

// MinGW's GCC misaligns AVX spills, so Windows gets the portable kernels alone.
#if defined(__x86_64__) && !defined(_WIN32)
#define RBMNET_HAS_AVX2 1
#define RBMNET_DISPATCH(kernel) (::rbmnet::avx2_in_use() ? avx2::kernel : portable::kernel)
#else
#define RBMNET_HAS_AVX2 0
#define RBMNET_DISPATCH(kernel) portable::kernel
#endif

namespace rbmnet {

using Index = std::ptrdiff_t;

bool avx2_in_use();
void force_portable_kernels(bool force);

}  // namespace rbmnet

#endif
