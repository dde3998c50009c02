// Functions of h that span most of what a step can do to log p(h).
//
// With x = (h, 1), the mean of a common feature is near some l'x, and a step changes its input by
// another such function. The terms are therefore the products x_a x_b. The means of rare features
// rise and fall together, by orders of magnitude, with their total B(h), the burden. They are near
// B(h) l'x, and their terms are B(h) x_a x_b.
#ifndef RBMNET_CORE_SOLVERS_ML_TERMS_H
#define RBMNET_CORE_SOLVERS_ML_TERMS_H

#include "core/support/states.h"

namespace rbmnet {

class EnergyTerms {
 public:
  // The units themselves are always terms.
  EnergyTerms(Index units, bool has_rare, bool has_common, double samples);

  // The place of x_a x_b.
  Index index(bool is_rare, Index a, Index b) const;

  // Adds the states at one offset, which `share` of the samples have.
  void add(const StateGrid& states, const Matrix& burden, const Matrix& log_chances, double share);
  // The inverse of the terms' covariance. Units after the first `binary` are linear.
  Matrix inverse_covariance(Index binary, const Vector& unit_variance) const;
  // Takes a rare feature's expected v x to its l.
  Matrix regression() const;

 private:
  Index units_;
  Index common_begin_;
  double samples_;
  Vector means_;
  Matrix covariance_;
};

}  // namespace rbmnet

#endif
