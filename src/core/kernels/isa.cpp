#include "core/kernels/isa.h"

#include <atomic>

namespace rbmnet {
namespace {

std::atomic<bool> portable_forced{false};

bool processor_has_avx2() {
#if RBMNET_HAS_AVX2
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

}  // namespace

bool avx2_in_use() {
  static const bool supported = processor_has_avx2();
  return supported && !portable_forced.load(std::memory_order_relaxed);
}

void force_portable_kernels(bool force) { portable_forced = force; }

}  // namespace rbmnet
