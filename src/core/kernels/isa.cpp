#include "core/kernels/isa.h"

#include <atomic>

namespace rbmnet {
namespace {

std::atomic<InstructionSet> widest_allowed{InstructionSet::kAvx512};

InstructionSet widest_of_processor() {
#if RBMNET_HAS_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool is_wide = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return is_wide ? InstructionSet::kAvx512 : InstructionSet::kAvx2;
  }
#endif
  return InstructionSet::kPortable;
}

}  // namespace

bool may_use(InstructionSet set) {
  static const InstructionSet widest = widest_of_processor();
  return set <= widest && set <= widest_allowed.load(std::memory_order_relaxed);
}

void limit_instruction_set(InstructionSet widest) { widest_allowed = widest; }

}  // namespace rbmnet
