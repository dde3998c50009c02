// Zhang's elastic contrastive divergence, eCD-k, and its persistent form.
#ifndef RBMNET_CORE_SOLVERS_CD_SOLVER_H
#define RBMNET_CORE_SOLVERS_CD_SOLVER_H

#include "core/solvers/solver.h"

namespace rbmnet {

std::unique_ptr<Solver> make_cd_solver(const Problem& problem, const SolverSettings& settings,
                                       Random random, Workers& workers);

}  // namespace rbmnet

#endif
