// Principal components of the data, and their rotations.
#ifndef RBMNET_CORE_PATH_COMPONENTS_H
#define RBMNET_CORE_PATH_COMPONENTS_H

#include "core/model/problem.h"

namespace rbmnet {

// Each component is a row of both matrices.
struct Components {
  Matrix scores;    // over samples
  Matrix loadings;  // over features; orthonormal
};

// Up to `count` leading components of what the offset, the covariates and the rows of `known` leave
// unexplained. `emphasis` weights the features. There are fewer where the rank runs out.
Components leading_components(const Problem& problem, const Vector& emphasis, const Matrix& known,
                              Index count, Random random, Workers& workers);

// An iteration on a rotation stops when no entry moves further.
constexpr double kSettledRotation = 1e-3;

// The rotation R for which R * rows has the most uneven squares, with the columns weighted.
Matrix varimax_rotation(const Matrix& rows, const Vector& column_weights, Workers& workers);

// The orthogonal matrix nearest to a square one.
Matrix nearest_rotation(const Matrix& matrix);

Matrix random_normals(Index rows, Index columns, Random& random);

}  // namespace rbmnet

#endif
