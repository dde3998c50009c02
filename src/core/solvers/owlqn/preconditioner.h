// The first guess at the inverse Hessian for OWL-QN.
//
// The largest curvatures are along the few directions in which all features together change p(h).
// Let A be the Jacobian of the coefficients of the EnergyTerms in the variables, and C the terms'
// covariance under p(h). The Hessian is then about I + A'C A, and by Woodbury's identity
//
//   (I + A'C A)^-1 = I - A'(C^-1 + A A')^-1 A,
//
// which needs a system with only one row for each term.
#ifndef RBMNET_CORE_SOLVERS_OWLQN_PRECONDITIONER_H
#define RBMNET_CORE_SOLVERS_OWLQN_PRECONDITIONER_H

#include "core/support/parallel.h"
#include "core/support/states.h"

namespace rbmnet {

// The system has a row for each pair of units, and is solved at every step.
constexpr Index kMostCoupledUnits = 24;

// A block of A', which is mostly zero: a row for each of some variables, and a column for each of
// some terms.
struct JacobianBlock {
  JacobianBlock(Indices variables, Indices terms);
  void set(Index row, Index term, double value) { entries(row, term) = static_cast<float>(value); }

  Indices variables;
  Indices terms;
  Table<float> entries;  // padded for the packed kernels
};

class Preconditioner {
 public:
  // `term_variance` is C^-1.
  Preconditioner(std::vector<JacobianBlock> blocks, Matrix term_variance);

  // Multiplies each column by that inverse, among the variables for which `free` is one. The other
  // entries stay. They count as moves already made, whose effect on the terms the free ones undo.
  void apply(const Eigen::VectorXf& free, Eigen::MatrixXf& columns, Workers& workers);

 private:
  void count_free(Index block, const Eigen::VectorXf& free);

  std::vector<JacobianBlock> blocks_;
  // For each block: which of its variables were free at the last call, and their part of A A'.
  std::vector<Eigen::VectorXf> was_free_;
  std::vector<Matrix> overlaps_;
  Matrix term_variance_;
};

}  // namespace rbmnet

#endif
