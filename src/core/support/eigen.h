// Eigen, as a system header. R passes it as an ordinary one, and GCC then fills an installation's
// log with thousands of warnings about Eigen's vector types.
#ifndef RBMNET_CORE_SUPPORT_EIGEN_H
#define RBMNET_CORE_SUPPORT_EIGEN_H

#pragma GCC system_header

#include <Eigen/Core>

#endif
