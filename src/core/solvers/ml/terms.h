// Functions of h that span most of what a step can do to log p(h).
//
// With x = (h, 1), the mean of a common feature is near some l'x, and a step changes its input by
// another such function. The terms are therefore the products x_a x_b. The means of rare features
// rise and fall together, by orders of magnitude, with their total B(h), the burden. They are near
// B(h) l'x, and their terms are B(h) x_a x_b.
#ifndef RBMNET_CORE_SOLVERS_ML_TERMS_H
#define RBMNET_CORE_SOLVERS_ML_TERMS_H

#include "core/model/problem.h"

namespace rbmnet {

// The units themselves are always terms.
class EnergyTerms {
 public:
  explicit EnergyTerms(const Problem& problem);

  Index size() const { return size_; }
  // Whether there are features of a kind.
  bool has(bool is_rare) const { return is_rare ? common_begin_ > 0 : has_common_; }
  bool is_rare(const Family& family) const { return has(true) && !family.is_gaussian(); }
  // The place of x_a x_b.
  Index index(bool is_rare, Index a, Index b) const;

  // The coefficients of the terms in x'form x, and a kind's entries as a symmetric matrix.
  Vector gather(bool is_rare, const Matrix& form) const;
  Matrix spread(bool is_rare, const Vector& entries) const;

  // A column of x for each of some states, with linear units at zero.
  Matrix extended(const StateGrid& states, const Indices& entries) const;
  // A combination of the terms in each state, and its transpose: their weighted sums.
  Matrix table(const StateGrid& states, const Matrix& burden, const Vector& coefficients) const;
  Vector sums(const StateGrid& states, const Matrix& burden, const Matrix& weights) const;
  // Adds their weighted products about a center to a symmetric matrix. States of no weight cost
  // nothing.
  void add_covariance(const StateGrid& states, const Matrix& burden, const Matrix& weights,
                      const Vector& center, Matrix& total) const;

  // Takes a feature's expected v x to its l, given the terms' means.
  Matrix regression(bool is_rare, const Vector& means) const;

 private:
  Index units_;
  Index common_begin_ = 0;
  bool has_common_ = true;
  Index size_ = 0;
};

// The terms can be collinear, or zero in every likely state.
Matrix ridged_inverse(Matrix moments);

}  // namespace rbmnet

#endif
