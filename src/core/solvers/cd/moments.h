// Running moments of the hidden units over the latest batches. They give the centre q of the hidden
// layer, and its factor of the curvature by which a step is divided.
#ifndef RBMNET_CORE_SOLVERS_CD_MOMENTS_H
#define RBMNET_CORE_SOLVERS_CD_MOMENTS_H

#include "core/solvers/cd/tiles.h"

namespace rbmnet::cd {

class RunningMoments {
 public:
  RunningMoments(const Problem& problem, const std::vector<Batch>& batches, Workers& workers);

  void forget() { seen_ = 0; }
  // The hidden inputs and means of a batch, and the means at the end of its chains.
  void observe(const Batch& batch, const Matrix& inputs, const Matrix& means,
               const Matrix& chain_means);

  // The number of batches that the moments cover.
  double memory() const { return memory_; }
  // q_j, the unit's mean activity in the data.
  const Vector& activity() const { return activity_; }
  // r_j, the derivative of q_j in the unit's bias.
  Vector response() const;
  // var(h_j) over the data and the chains, kept away from zero.
  Vector variance() const;
  // e, the largest eigenvalue of the units' correlations, as one batch may show it.
  double top_eigenvalue() const;

 private:
  Vector load_;
  double batch_rows_;
  double memory_;
  double seen_ = 0;
  Vector activity_;
  Vector response_;
  Vector input_spread_;  // the mean absolute deviation of the input
  Vector variance_;
  Vector eigenvector_;  // of the correlations, with its eigenvalue as its length
};

}  // namespace rbmnet::cd

#endif
