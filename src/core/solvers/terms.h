// A few functions of h, the terms, that span most of what a step can do to log p(h).
//
// A step that changes feature i's input by d_i'x, with x = (h, 1), changes log p(h) by about
// sum_i E[v_i | h] d_i'x. The mean of a common feature is close to some l_i'x, so its terms are the
// products x_a x_b. The means of rare features rise and fall together, by orders of magnitude, with
// their total rate R(h). They are close to R(h) l_i'x, and their terms are R(h) x_a x_b.
#ifndef RBMNET_CORE_SOLVERS_TERMS_H
#define RBMNET_CORE_SOLVERS_TERMS_H

#include "core/model/problem.h"

namespace rbmnet {

// The units themselves are always terms.
class EnergyTerms {
 public:
  explicit EnergyTerms(const Problem& problem);

  Index size() const { return size_; }
  // Whether there are rare features, or common ones.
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
  Matrix table(const StateGrid& states, const Matrix& rate, const Vector& coefficients) const;
  Vector sums(const StateGrid& states, const Matrix& rate, const Matrix& weights) const;
  // Adds their weighted products about a center to a symmetric matrix. States of no weight cost
  // nothing.
  void add_covariance(const StateGrid& states, const Matrix& rate, const Matrix& weights,
                      const Vector& center, Matrix& total) const;

  // The matrix that takes a feature's E[v x] to its l, given the terms' means.
  Matrix regression(bool is_rare, const Vector& means) const;

 private:
  Index units_;
  Index common_begin_ = 0;
  bool has_common_ = true;
  Index size_ = 0;
};

// The inverse after a small ridge, since terms can be collinear, or zero in every likely state.
Matrix ridged_inverse(Matrix moments);

}  // namespace rbmnet

#endif
