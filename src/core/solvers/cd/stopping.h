// The stopping rule.
#ifndef RBMNET_CORE_SOLVERS_CD_STOPPING_H
#define RBMNET_CORE_SOLVERS_CD_STOPPING_H

#include "core/solvers/cd/padded_matrix.h"

namespace rbmnet::cd {

// A positive number for each weight: its unit's factor times its feature's.
struct Scales {
  Vector units;
  Vector features;
};

// Judges the weights after each round of epochs. One batch's gradient is mostly noise, but a
// round's move, divided by its steps, is the mean violation of the optimality conditions during the
// round.
class StoppingRule {
 public:
  // What a round leaves. A weight moves by `step` times its velocity.
  struct Round {
    const PaddedMatrix& weights;
    const PaddedMatrix& velocity;
    Scales curvature;
    Scales step;
    double lasting_steps;  // the number of steps, times what momentum makes of a lasting gradient
  };

  StoppingRule(const Matrix& start, double tolerance)
      : units_(start.rows()), tolerance_(tolerance) {
    weights_.assign(start);
  }

  // The weights have converged when they have stopped growing, and either the root mean square
  // violation is within the tolerance, or the move does not continue the last one and is therefore
  // noise.
  bool passes(const Round& round);

 private:
  Index units_;
  PaddedMatrix weights_;
  PaddedMatrix last_move_;
  double tolerance_;
};

}  // namespace rbmnet::cd

#endif
