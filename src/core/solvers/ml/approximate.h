// The two forms of minimize() for hidden states that are too many to sum over.
#ifndef RBMNET_CORE_SOLVERS_ML_APPROXIMATE_H
#define RBMNET_CORE_SOLVERS_ML_APPROXIMATE_H

#include "core/solvers/ml/minimize.h"

namespace rbmnet {

// Descends on a sample of states, and judges the result on a fresh one.
Minimum minimize_on_samples(const Objective& objective, const Expectation& expectation,
                            const ElasticNet& penalty, const Matrix* activations,
                            const Effort& effort, Memory& memory, Model& model, Random random);

// Where log p(h) is quadratic, the splitting needs no states. Its result is valued on a sample.
Minimum minimize_relaxed(const Objective& objective, const Expectation& expectation,
                         const ElasticNet& penalty, const Matrix* activations, const Effort& effort,
                         Memory& memory, Model& model, Random random);

}  // namespace rbmnet

#endif
