// Maximum likelihood on an active set: the live units, and the features that have weights or are
// close to getting one. A feature i with no weights is optimal if, for every unit j,
//
//   |score_ij| <= l1_i,   where score_ij = E_data[v_i h_j] - E_model[v_i h_j].
//
// After each fit that condition is checked for the features left out. Those that break it join the
// set, and the fit is repeated, as in glmnet.
#ifndef RBMNET_CORE_SOLVERS_ACTIVE_SET_H
#define RBMNET_CORE_SOLVERS_ACTIVE_SET_H

#include "core/solvers/solver.h"

namespace rbmnet {

std::unique_ptr<Solver> make_ml_solver(const Problem& problem, const SolverSettings& settings,
                                       Random random, Workers& workers);

}  // namespace rbmnet

#endif
