// A few weighted points that stand in for many.
#ifndef RBMNET_CORE_SUPPORT_QUADRATURE_H
#define RBMNET_CORE_SUPPORT_QUADRATURE_H

#include "core/support/tables.h"

namespace rbmnet {

struct Quadrature {
  Vector nodes = Vector::Zero(1);
  Vector weights = Vector::Ones(1);
};

// The distinct values if there are at most `count`, otherwise their Gauss-Lobatto rule. Its weights
// are positive and it includes both extremes, so no sample lies beyond the nodes.
Quadrature summarize_values(const Vector& values, const Vector& share, Index count);

}  // namespace rbmnet

#endif
