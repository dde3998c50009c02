// Eigen's decompositions, as a system header too. They are slow to compile, so only linalg.cpp
// includes this.
#ifndef RBMNET_CORE_SUPPORT_EIGEN_SOLVERS_H
#define RBMNET_CORE_SUPPORT_EIGEN_SOLVERS_H

#pragma GCC system_header

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#endif
