// The step of all parameters from one batch's contrasts. solver.h has the equations.
#ifndef RBMNET_CORE_SOLVERS_CD_ASCENT_H
#define RBMNET_CORE_SOLVERS_CD_ASCENT_H

#include "core/solvers/cd/moments.h"
#include "core/solvers/cd/sampler.h"
#include "core/solvers/solver.h"

namespace rbmnet::cd {

class Ascent {
 public:
  // `settings` has its learning rate and momentum chosen. A zero weight's gradient is averaged over
  // about `averaging_steps` steps before it is compared with the threshold.
  Ascent(const Problem& problem, const std::vector<Batch>& batches, const SolverSettings& settings,
         double averaging_steps, Parameters& parameters);

  void load(const ElasticNet& penalty, const Model& model);
  void save(const ElasticNet& penalty, Model& model) const;

  // `rate_factor` multiplies the learning rate. The means are those of the hidden units, m0 and mk.
  // Any sparsity term is already in `data_means` and in `bias_gradient`, the hidden biases' own.
  void step(VisibleSampler& sampler, const Batch& batch, const RunningMoments& moments,
            const Matrix& data_means, const Matrix& chain_means, const Vector& bias_gradient,
            double rate_factor);

  // Turns g_c into g_c - r s, and returns the running mean of s that the weights are to take.
  const Vector& add_sparsity(const RunningMoments& moments, Vector& bias_gradient);

  const PaddedMatrix& velocity() const { return velocity_; }

  // var(v_i | h), the features' factor of the curvature in a weight.
  Vector curvature() const;
  // The two factors of the step t.
  Vector feature_steps() const;
  Vector unit_steps(const RunningMoments& moments) const;

 private:
  struct Move;
  struct FeatureMove;
  Vector bias_steps(const RunningMoments& moments) const;
  FeatureMove move_gaussian(Index i, float sum, float center, float squares, const Move& move);
  FeatureMove move_binomial(Index i, float sum, float mean, const Move& move) const;
  void step_tile(const Tile& tile, const Contrast& contrast, const Move& move, float* shifts);

  const Problem& problem_;
  Parameters& parameters_;
  SolverSettings settings_;
  // Whether u is E[v | h = q] for Gaussian features, or stays at the data's mean. The former moves
  // with q, and would amplify each step that a sparsity target takes in the hidden biases.
  bool tracks_means_;
  float prox_multiple_;  // T / t

  SingleArray center_;  // u of the binomial features
  SingleArray null_variance_;
  SingleArray binomial_curvature_;
  SingleArray variance_floor_;

  SingleArray l1_;
  SingleArray l2_;
  SingleArray lower_;
  SingleArray upper_;
  PaddedMatrix support_;

  PaddedMatrix velocity_;
  PaddedMatrix subgradient_;
  Vector sparsity_slope_;
  Vector hidden_velocity_;
  SingleArray visible_velocity_;
  SingleArray variance_velocity_;
};

}  // namespace rbmnet::cd

#endif
