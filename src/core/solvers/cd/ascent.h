// The update of the parameters from one batch's contrast.
#ifndef RBMNET_CORE_SOLVERS_CD_ASCENT_H
#define RBMNET_CORE_SOLVERS_CD_ASCENT_H

#include "core/solvers/cd/sampler.h"
#include "core/solvers/cd/step_sizes.h"
#include "core/solvers/solver.h"

namespace rbmnet::cd {

// The subgradient step is the paper's: every parameter moves by the learning rate times its
// velocity. The proximal step centres both layers and divides by each parameter's curvature.
class Ascent {
 public:
  // `settings` has its learning rate and momentum chosen. A zero weight's gradient is averaged over
  // about `patience` steps before it is compared with the threshold.
  Ascent(const Problem& problem, const std::vector<Batch>& batches, const SolverSettings& settings,
         double patience, Parameters& parameters);

  void load(const ElasticNet& penalty, const Model& model);
  void save(const ElasticNet& penalty, Model& model) const;

  // `cooling` scales the learning rate. The means are the hidden layer's, and data_means holds the
  // sparsity term's gradient too; the hidden biases follow `bias_gradient`.
  void step(VisibleSampler& sampler, const Batch& batch, const Activity& activity,
            const Matrix& data_means, const Matrix& chain_means, const Vector& bias_gradient,
            double cooling);

  // How far a lasting unit of gradient moves each unit's inputs in a step, through its bias alone
  // and, at most, through its weights.
  Vector bias_leverage(const Activity& activity) const;
  Vector weight_leverage(const Activity& activity) const;

  const PaddedMatrix& velocity() const { return velocity_; }

  // The likelihood's curvature in a feature's weights, apart from the hidden layer's factor.
  Vector curvature() const;
  // The same factor of the step, and the hidden layer's.
  Vector feature_steps() const;
  Vector unit_steps(const Activity& activity) const;

 private:
  struct Move;
  struct FeatureMove;
  Vector bias_steps(const Activity& activity) const;
  FeatureMove move_gaussian(Index i, float sum, float center, float squares, const Move& move);
  FeatureMove move_binomial(Index i, float sum, float mean, const Move& move) const;
  void step_tile(const Tile& tile, const Contrast& contrast, const Move& move, float* shifts);

  const Problem& problem_;
  Parameters& parameters_;
  SolverSettings settings_;
  // Whether the hidden biases follow the Gaussian means, which would amplify the KL term's moves.
  bool tracks_means_;
  float reach_;

  SingleArray center_;
  SingleArray null_variance_;
  SingleArray binomial_curvature_;
  SingleArray variance_floor_;

  SingleArray l1_;
  SingleArray l2_;
  SingleArray lower_;
  SingleArray upper_;
  PaddedMatrix support_;

  PaddedMatrix velocity_;
  PaddedMatrix penalty_slope_;
  Vector hidden_velocity_;
  SingleArray visible_velocity_;
  SingleArray variance_velocity_;
};

}  // namespace rbmnet::cd

#endif
