// Principal components of what a model leaves unexplained, and their varimax rotation.
#ifndef RBMNET_CORE_PATH_COMPONENTS_H
#define RBMNET_CORE_PATH_COMPONENTS_H

#include "core/model/problem.h"

namespace rbmnet {

// Each component is a row of both matrices.
struct Components {
  Matrix scores;    // over samples
  Matrix loadings;  // over features

  Index count() const { return scores.rows(); }
};

// Up to `count` leading components of the data, after regression on the offset, the covariates and
// the rows of `known`. There are fewer where the rank runs out. `emphasis` weights the features.
// They are computed to convergence, so the order of the rows and columns does not matter.
Components leading_components(const Problem& problem, const Vector& emphasis, const Matrix& known,
                              Index count, Workers& workers);

// The rotation T that maximises the variance of the squares in each row of T * rows (Kaiser, 1958),
// so that each has a few large entries and many small ones. The rows must be orthonormal.
Matrix varimax(const Matrix& rows, Workers& workers);

// Projections of the data on random directions.
Components random_components(const Problem& problem, const Vector& emphasis, Index count,
                             Random random, Workers& workers);

}  // namespace rbmnet

#endif
