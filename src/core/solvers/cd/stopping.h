// When contrastive divergence has converged.
//
// One batch's gradient is mostly noise. But the weights' move over a round of epochs, divided by
// the sum of its step sizes, is the mean violation of the optimality conditions during that round.
// The rule is met if its root mean square is within the tolerance, or if the move does not continue
// the last one (their inner product is not positive) and so is noise. Sizes and inner products are
// measured with the curvature as metric.
#ifndef RBMNET_CORE_SOLVERS_CD_STOPPING_H
#define RBMNET_CORE_SOLVERS_CD_STOPPING_H

#include "core/solvers/cd/padded_matrix.h"

namespace rbmnet::cd {

// A positive number for each weight: its unit's factor times its feature's.
struct Scales {
  Vector units;
  Vector features;
};

class StoppingRule {
 public:
  // The state at the end of a round. A weight moves by `step` times its velocity.
  struct Round {
    const PaddedMatrix& weights;
    const PaddedMatrix& velocity;
    Scales curvature;
    Scales step;
    double effective_steps;  // the number of steps, over 1 - momentum
  };

  StoppingRule(const Matrix& start, double tolerance)
      : units_(start.rows()), tolerance_(tolerance) {
    weights_.assign(start);
  }

  bool is_met(const Round& round);

 private:
  Index units_;
  PaddedMatrix weights_;
  PaddedMatrix last_move_;
  double tolerance_;
};

}  // namespace rbmnet::cd

#endif
