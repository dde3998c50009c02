// The core's unit tests, as one program. tools/test.R builds and runs it.
#define CATCH_CONFIG_RUNNER
#include <testthat/vendor/catch.h>

#include "core/kernels/isa.h"

// One translation unit instantiates Eigen once.
#include "test_data.h"
#include "test_draws.h"
#include "test_inference.h"
#include "test_layers.h"
#include "test_newton.h"
#include "test_path.h"
#include "test_solvers.h"
#include "test_support.h"

// Runs the chosen tests under each instruction set that the processor has.
int main(int count, char** arguments) {
  using rbmnet::InstructionSet;
  Catch::Session session;
  if (const int status = session.applyCommandLine(count, arguments)) return status;
  if (session.config().listTestNamesOnly()) return session.run();
  for (const auto& [set, name] : {std::pair{InstructionSet::kPortable, "portable"},
                                  {InstructionSet::kAvx2, "AVX2"},
                                  {InstructionSet::kAvx512, "AVX-512"}}) {
    limit_instruction_set(set);
    if (may_use(set) && session.run() != 0) {
      std::cout << "Failed with the " << name << " kernels.\n";
      return 1;
    }
  }
  return 0;
}
