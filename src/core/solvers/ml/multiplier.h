// The multiplier of the splitting, which is the covariance of h that the features assume.
#ifndef RBMNET_CORE_SOLVERS_ML_MULTIPLIER_H
#define RBMNET_CORE_SOLVERS_ML_MULTIPLIER_H

#include "core/solvers/ml/stiffness.h"

namespace rbmnet {

// A slack is the Ising model's couplings less those of the weights.
class Multiplier {
 public:
  // `deficit` is how far from definite its correlations may go.
  Multiplier(Matrix excess_correlation, double deficit);

  const Matrix& covariance() const { return covariance_; }
  // Its correlations less those of the data.
  Matrix excess_correlation() const;
  // About how many nats a slack would cost if it were ignored.
  double loss_of(const Matrix& slack) const;

  // Takes the data's part from new activations, whose mean is given, and keeps the excess.
  void follow(const Matrix& activations, const Vector& share, const Vector& mean);

  // Of each pair's own. Empty until it is noted.
  const Matrix& stiffness() const { return stiffness_.own(); }
  void note_stiffness(Stiffness fresh);

  // Moves the covariance so as to take up the slack.
  void step(const Matrix& slack);

 private:
  double deficit_;
  Matrix covariance_;
  Matrix data_correlation_;
  Stiffness stiffness_;
};

// A multiple of its diagonal that makes a covariance definite with room to spare.
double needed_anchoring(const Matrix& covariance);

}  // namespace rbmnet

#endif
