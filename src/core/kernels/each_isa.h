// Compiles the file named by RBMNET_KERNEL_BODY once for each instruction set, into the
// namespaces `portable` and `avx2`, and also `avx512` if RBMNET_KERNEL_IS_WIDE is defined. Include
// it at file scope, after every other header.
//
// A body includes nothing, uses no Eigen and no lambdas, and marks each function RBMNET_KERNEL or
// RBMNET_INLINE. That way no code that is shared between the builds holds an AVX instruction.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "core/kernels/isa.h"

#define RBMNET_INLINE RBMNET_KERNEL __attribute__((always_inline))
#if defined(__clang__)
#define RBMNET_UNROLL _Pragma("unroll")
#else
#define RBMNET_UNROLL _Pragma("GCC unroll 16")
#endif

#define RBMNET_KERNEL static inline
namespace rbmnet::portable {
constexpr int kVectorBytes = 16;
#include "core/kernels/simd.h"
#include RBMNET_KERNEL_BODY
}  // namespace rbmnet::portable
#undef RBMNET_KERNEL

#if RBMNET_HAS_AVX2
#define RBMNET_KERNEL static inline __attribute__((target("avx2,fma")))
namespace rbmnet::avx2 {
constexpr int kVectorBytes = 32;
#include "core/kernels/simd.h"
#include RBMNET_KERNEL_BODY
}  // namespace rbmnet::avx2
#undef RBMNET_KERNEL
#endif

#if RBMNET_HAS_AVX2 && defined(RBMNET_KERNEL_IS_WIDE)
#define RBMNET_KERNEL static inline __attribute__((target("avx2,fma,avx512f,avx512dq,avx512vl")))
namespace rbmnet::avx512 {
constexpr int kVectorBytes = 64;
#include "core/kernels/simd.h"
#include RBMNET_KERNEL_BODY
}  // namespace rbmnet::avx512
#undef RBMNET_KERNEL
// `fits` says whether the arguments fill the widest vectors.
#define RBMNET_DISPATCH_WIDE(fits, kernel) \
  ((fits) && may_use(InstructionSet::kAvx512) ? avx512::kernel : RBMNET_DISPATCH(kernel))
#else
#define RBMNET_DISPATCH_WIDE(fits, kernel) RBMNET_DISPATCH(kernel)
#endif

#undef RBMNET_KERNEL_BODY
