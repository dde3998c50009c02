// Chooses among the builds of each kernel, at run time. See each_isa.h for AVX-512.
#ifndef RBMNET_CORE_KERNELS_ISA_H
#define RBMNET_CORE_KERNELS_ISA_H

#include <cstddef>
#include <cstdint>

// MinGW's GCC misaligns AVX spills, so Windows gets the portable kernels alone.
#if defined(__x86_64__) && !defined(_WIN32)
#define RBMNET_HAS_AVX2 1
#define RBMNET_DISPATCH(kernel) \
  (::rbmnet::may_use(::rbmnet::InstructionSet::kAvx2) ? avx2::kernel : portable::kernel)
#else
#define RBMNET_HAS_AVX2 0
#define RBMNET_DISPATCH(kernel) portable::kernel
#endif

namespace rbmnet {

using Index = std::ptrdiff_t;

// From the narrowest vectors to the widest. A processor that has one has those before it.
enum class InstructionSet : std::uint8_t { kPortable, kAvx2, kAvx512 };

// Whether the processor has it, and it is within the limit.
bool may_use(InstructionSet set);
// Lets tests and benchmarks run the narrower builds too. At first there is no limit.
void limit_instruction_set(InstructionSet widest);

}  // namespace rbmnet

#endif
