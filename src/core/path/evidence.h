// The evidence that a feature belongs to a unit. A weight is none: the lambda that predicts best
// gives weights to most features that are pure noise.
//
// Each feature is regressed on the units' posterior means, and each coefficient is tested against
// zero. A Gaussian feature is regressed on all live units, and has a t statistic. Another is
// regressed on the units in which it has weights, since a rare mutation cannot bear more terms. It
// has the signed root of the likelihood ratio, which stays near normal at small counts where Wald
// and score statistics do not. An offset gets a slope of its own, and covariates keep their
// effects.
//
// The units were fitted to the very features that are tested, which inflates the statistics in two
// ways. A feature is a term of the links, so that term is taken out before its test. And it has
// pulled the other features' weights its way: see overfit_inflation() for that.
#ifndef RBMNET_CORE_PATH_EVIDENCE_H
#define RBMNET_CORE_PATH_EVIDENCE_H

#include "core/model/problem.h"

namespace rbmnet {

struct Evidence {
  Matrix statistics;  // units x features; zero where there is no weight, or nothing to test it on
  Vector freedom;     // the degrees of freedom of each feature's statistics; infinite if normal
};

// Any thread may tell `progress` the share of the features that are done.
Evidence test_weights(const Problem& problem, const Model& model, Workers& workers,
                      const std::function<void(double)>& progress);

}  // namespace rbmnet

#endif
