// Many small elastic nets, each with a Gram matrix of its own, one for each feature.
#ifndef RBMNET_CORE_KERNELS_GRAMS_H
#define RBMNET_CORE_KERNELS_GRAMS_H

#include "core/kernels/lasso.h"

namespace rbmnet {

constexpr Index kLargestGram = 20;

// The place of an entry among those of a symmetric matrix's lower triangle, row by row.
constexpr Index triangle_place(Index a, Index b) {
  return a < b ? b * (b + 1) / 2 + a : a * (a + 1) / 2 + b;
}
constexpr Index triangle_size(Index size) { return size * (size + 1) / 2; }

// A packed column of features for each entry of the triangle.
struct Grams {
  Index features;
  Index size;
  float* entries;
};

// Goodnight's sweep of one variable. The swept rows and columns hold minus their inverse, and the
// others its Schur complement. Where `is_taken` is zero, the variable is cleared instead.
void sweep_grams(const Grams& grams, Index pivot, const float* is_taken);

// Each feature minimises d'gram d / 2 + slopes'd + sum_j l1_j |u_j|, where d = u - origin. The
// first `weights` variables have limits. The others are free, and the Grams have been swept of
// them.
struct GramLassos {
  Grams grams;
  Index weights;
  const float* slopes;
  const float* origin;
  LassoArray<float> l1;
  const float* lower;
  const float* upper;
};

// Sweeps of coordinate descent from the solution given. Returns the sum of d'gram d.
double descend_grams(const GramLassos& lassos, int sweeps, float* solution);

// Replaces each logit by the variance of its Bernoulli variable.
void logistic_variances(float* logits, Index count);

}  // namespace rbmnet

#endif
