// The data's statistics, under activations that each E-step changes.
#ifndef RBMNET_CORE_SOLVERS_ADMM_E_STEP_H
#define RBMNET_CORE_SOLVERS_ADMM_E_STEP_H

#include "core/solvers/stage.h"

namespace rbmnet::admm {

// With thousands of features most activations are 0 or 1 and stay so. The statistics are therefore
// updated by differences, and only the samples that have changed are read again.
class DataStatistics {
 public:
  // Unless it `multiplies` the activations with the data, statistics() has only the mean of h.
  DataStatistics(const Task& task, bool multiplies);

  // Moves by the share `rate` towards new activations and the missing cells' statistics under them.
  // Returns the largest mean distance of a unit's activations from the new ones, before the move.
  double approach(const Matrix& activations, const Statistics& missing, double rate);
  // That move, times the samples' shares.
  const Matrix& change() const { return change_; }

  // The likelihood is the same for every rotation of the linear units. Only the penalty chooses
  // among them, so EM rotates them slowly. This extrapolates their new activations by Nesterov's
  // momentum, which restarts when it overshoots.
  void add_momentum(Matrix& activations);

  const Statistics& statistics() const { return total_; }
  const Matrix& activations() const { return activations_; }

 private:
  const Data& data_;
  Workers& workers_;
  Index binary_;
  bool multiplies_;
  double least_change_;  // a sample whose activations move by less is left as it was
  Statistics total_;
  Statistics missing_;  // the missing cells' part of the total
  Matrix activations_;
  Matrix change_;
  Matrix last_linear_;  // the linear units' last activations, before the momentum was added
  double steps_ = 0;    // since the momentum restarted
};

}  // namespace rbmnet::admm

#endif
