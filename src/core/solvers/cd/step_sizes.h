// What the hidden layer has lately done, and the step sizes that follow from it.
#ifndef RBMNET_CORE_SOLVERS_CD_STEP_SIZES_H
#define RBMNET_CORE_SOLVERS_CD_STEP_SIZES_H

#include "core/model/problem.h"
#include "core/solvers/cd/tiles.h"

namespace rbmnet::cd {

// Running means over the latest batches.
class Activity {
 public:
  Activity(const Problem& problem, const std::vector<Batch>& batches, Workers& workers);

  void forget() { seen_ = 0; }
  void observe(const Batch& batch, const Matrix& inputs, const Matrix& means,
               const Matrix& chain_means);

  // The number of batches that the means cover.
  double memory() const { return memory_; }
  const Vector& mean() const { return mean_; }
  // The derivative of each unit's mean in its bias. No sample lies at a saturated unit's
  // threshold, so there it is judged from the size of the inputs.
  Vector response() const;
  // Of the states in both phases, kept away from zero.
  Vector variance() const;
  // The largest eigenvalue of their correlations, as one batch may show it.
  double overlap() const;

 private:
  Vector load_;  // for each sample; at least one
  double rows_;
  double memory_;
  double seen_ = 0;
  Vector mean_;
  Vector response_;
  Vector input_size_;
  Vector variance_;
  // The leading eigenvector of the states' correlations, with its eigenvalue as its length.
  Vector direction_;
};

// The KL term is far stiffer than the likelihood, and its slope swings widely from batch to batch.
// So the biases, which hold the activity at its target, take a Newton step. Where they settle, the
// slope balances the likelihood's gradient in the bias, and the weights take it from that balance.
class SparsityPull {
 public:
  SparsityPull(Sparsity sparsity, Index units)
      : sparsity_(std::move(sparsity)), slope_(Vector::Zero(units)), drift_(slope_) {}

  // Turns the likelihood's gradient in the hidden biases into the one to follow. A leverage is how
  // far a unit's inputs move in a step, for each unit of gradient.
  Vector update(const Vector& gradient, const Activity& activity, const Vector& bias_leverage,
                const Vector& weight_leverage);

  // For the weights' gradient.
  const Vector& slope() const { return slope_; }

  // The root mean square change of activity that the biases have aimed at since the last call.
  // Their weights can settle while they are still crossing a gap between two groups of samples.
  double take_drift();

  // The change of the biases of independent units that is best on all samples, whose
  // hidden inputs are given. Steps on batches leave the activities swinging about that point.
  Vector settling_shift(const Matrix& inputs, const Vector& share) const;

 private:
  Sparsity sparsity_;
  Vector slope_;
  Vector drift_;
};

}  // namespace rbmnet::cd

#endif
