// What the hidden layer has lately done, and the step sizes that follow from it.
#ifndef RBMNET_CORE_CD_PACE_H
#define RBMNET_CORE_CD_PACE_H

#include "core/cd/tiles.h"

namespace rbmnet::cd {

// Running means over the latest batches.
class Activity {
 public:
  Activity(const Problem& problem, const std::vector<Batch>& batches, Workers& workers);

  void forget() { seen_ = 0; }
  void observe(const Batch& batch, const Matrix& means);

  // The number of batches that the means cover.
  double memory() const { return memory_; }
  const Vector& mean() const { return mean_; }
  // The derivative of each unit's mean in its bias, kept away from zero.
  Vector response() const { return response_.array() + least_response_; }
  // A diagonal matrix that is at least the covariance of the states.
  Vector spread() const { return variance() * overlap(); }
  // The largest eigenvalue of their correlations.
  double overlap() const { return std::max(1.0, direction_.norm()); }

 private:
  Vector variance() const;

  Vector load_;  // for each sample; at least one
  double memory_;
  double least_response_;
  double seen_ = 0;
  Vector mean_;
  Vector response_;
  Vector variance_;
  // The leading eigenvector of the states' correlations, with its eigenvalue as its length.
  Vector direction_;
};

// The KL term is far stiffer than the likelihood, so its slope is not taken from each batch. An
// estimate moves towards it, by no more than would bring the activity to its target.
class SparsitySlope {
 public:
  SparsitySlope(Sparsity sparsity, Index units)
      : sparsity_(sparsity), slope_(Vector::Zero(units)) {}

  const Vector& slope() const { return slope_; }

  // `leverage` is how far a unit's inputs move for each unit of gradient. The move is zero once the
  // estimate is the true slope.
  Vector move(const Activity& activity, const Vector& leverage) const;
  void follow(const Activity& activity, const Vector& leverage) {
    slope_ += move(activity, leverage);
  }

 private:
  Sparsity sparsity_;
  Vector slope_;
};

}  // namespace rbmnet::cd

#endif
