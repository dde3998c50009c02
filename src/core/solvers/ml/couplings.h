// The stiffest directions of the likelihood: those in which all features together change p(h).
// Their curvature has low rank, so it can be inverted by Woodbury's identity.
#ifndef RBMNET_CORE_SOLVERS_ML_COUPLINGS_H
#define RBMNET_CORE_SOLVERS_ML_COUPLINGS_H

#include "core/support/parallel.h"
#include "core/support/states.h"

namespace rbmnet {

// The system has a row for each pair of units, and is solved at every step.
constexpr Index kMostCoupledUnits = 24;

// Some variables, and in a row for each, how far it moves some terms of log p(h).
struct CouplingReach {
  CouplingReach(Indices variables, Indices terms);
  void set(Index row, Index term, double value) { reach(row, term) = static_cast<float>(value); }

  Indices variables;
  Indices terms;
  Table<float> reach;  // padded for the packed kernels
};

class CouplingCurvature {
 public:
  // `term_variance` is that of the terms' estimates from one sample: their inverse curvature.
  CouplingCurvature(std::vector<CouplingReach> groups, Matrix term_variance);

  // Multiplies each column by the inverse of (identity + this curvature), among the variables for
  // which `free` is one. Entries elsewhere stay, as moves that the free variables make up for.
  void divide(const Eigen::VectorXf& free, Eigen::MatrixXf& columns, Workers& workers);

 private:
  void count_free(Index group, const Eigen::VectorXf& free);

  std::vector<CouplingReach> groups_;
  // For each group: which of its variables were free at the last call, and their reaches' products.
  std::vector<Eigen::VectorXf> was_free_;
  std::vector<Matrix> overlaps_;
  Matrix term_variance_;
};

}  // namespace rbmnet

#endif
