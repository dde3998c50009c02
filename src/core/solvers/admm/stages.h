// The stages of a fit that use ADMM.
#ifndef RBMNET_CORE_SOLVERS_ADMM_STAGES_H
#define RBMNET_CORE_SOLVERS_ADMM_STAGES_H

#include "core/solvers/stage.h"

namespace rbmnet {

// With an exact Ising step. It is final if it converges.
Minimum admm_stage(const Task& task, Memory& memory, Model& model);
// A warm start for a descent, where ADMM cannot reach the threshold or the KL term's optimum.
Minimum opening_admm_stage(const Task& task, Memory& memory, Model& model);
// With a mean-field Ising step, which needs no states. Its result is valued on all states if
// the task has them, and otherwise on a sample.
Minimum mean_field_admm_stage(const Task& task, Memory& memory, Model& model);

}  // namespace rbmnet

#endif
