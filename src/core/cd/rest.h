// The stopping rule.
#ifndef RBMNET_CORE_CD_REST_H
#define RBMNET_CORE_CD_REST_H

#include "core/cd/panel.h"

namespace rbmnet::cd {

// A positive number for each weight: its unit's factor times its feature's.
struct Scales {
  Eigen::VectorXf units;
  Eigen::VectorXf features;
};

// Judges the weights after each round of epochs. One batch's gradient is mostly noise, but a
// round's move, divided by its steps, is the mean violation of the optimality conditions during the
// round.
class RestTest {
 public:
  RestTest(const MatrixView& start, double tolerance)
      : weights_(start.cast<float>()), tolerance_(tolerance) {}

  // The weights rest when they have stopped growing, and either the root mean square violation is
  // within the tolerance, or the move does not continue the last one and is therefore noise.
  bool passes(const Panel& weights, const Scales& curvature, const Scales& total_step);

 private:
  Eigen::MatrixXf weights_;
  Eigen::MatrixXf last_move_;
  double tolerance_;
};

}  // namespace rbmnet::cd

#endif
