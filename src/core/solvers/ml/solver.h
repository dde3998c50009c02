// Maximum likelihood, with the model's expectations taken in the hidden space.
#ifndef RBMNET_CORE_SOLVERS_ML_SOLVER_H
#define RBMNET_CORE_SOLVERS_ML_SOLVER_H

#include "core/solvers/solver.h"

namespace rbmnet {

std::unique_ptr<Solver> make_ml_solver(const Problem& problem, const SolverSettings& settings,
                                       Random random, Workers& workers);

}  // namespace rbmnet

#endif
