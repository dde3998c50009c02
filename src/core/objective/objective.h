// The smooth part of the objective, and its gradient:
//
//   f = -sum_n share_n log p(v_n) + sparsity.weight * sum_j KL(target || q_j) + the biases' prior,
//
// where q_j is the mean of P(h_j = 1 | v_n) over the samples. The elastic net is the solvers' to
// add. As in any exponential family with latent variables, the gradient of -log p(v) is the mean of
// each sufficient statistic under the model (the model side) less its mean given the data (the data
// side).
#ifndef RBMNET_CORE_OBJECTIVE_OBJECTIVE_H
#define RBMNET_CORE_OBJECTIVE_OBJECTIVE_H

#include "core/model/problem.h"

namespace rbmnet {

// A finer convergence threshold needs the products with the data in double precision.
constexpr double kFinestInSingle = 1e-4;

// The two products with the data V at a reference model. At a model nearby only the differences
// from them are multiplied, and single precision is ample for those. Empty members stand for zeros.
struct DataProducts {
  Matrix weights;       // W
  Matrix inputs;        // W V'
  Matrix activations;   // A: the hidden means, times the samples' shares
  Matrix correlations;  // A V
};

struct DataSide {
  Statistics statistics;
  Matrix activations;  // each sample's hidden means, with the KL term's gradient added
  double value;        // the KL term, less the mean log normaliser of p(h | v)
};

// Z depends on a sample's offset, so these are weighted means over the nodes of Problem::offsets.
struct ModelSide {
  Statistics statistics;
  HiddenMoments moments;
  Matrix node_sums;  // units x nodes: E[h] at each node, times the node's weight
  double log_partition;
  std::vector<Matrix> log_probabilities;  // of the states, at each node
};

struct Evaluation {
  double value;
  Model gradient;  // `variance` holds the derivative in the log variance
  DataSide data;
  ModelSide model;
};

// Its sums over h run over the `states` given, which are all states or a weighted sample of them.
class Objective {
 public:
  Objective(const Problem& problem, Workers& workers);

  const Problem& problem() const { return problem_; }
  const Posterior& posterior() const { return posterior_; }
  const VisibleLayer& visible() const { return problem_.visible; }
  Workers& workers() const { return workers_; }

  // f alone, with the data in single precision. `inputs` are c + W v, if they are known.
  double value(const Model& model, const StateGrid& states, Matrix inputs = {}) const;
  // f at the null model. It is computed once.
  double null_value() const;
  // f and its gradient. Two kinds of parameter are first set to their best, so `model` may change:
  // those of the linear units, and under a sparsity target the hidden biases, unless this is a
  // surrogate. With `reference`, the products with the data are in single precision. `tables` are
  // the model's energies(), if known.
  Evaluation evaluate(Model& model, const StateGrid& states,
                      const DataProducts* reference = nullptr,
                      std::vector<Matrix> tables = {}) const;
  // log p(h) + log Z for each state, at each node of the offsets.
  std::vector<Matrix> energies(const Model& model, const StateGrid& states) const;

  // Minimises f over the hidden biases. The samples must be complete, and the units binary.
  void fit_hidden_biases(Model& model, const StateGrid& states) const;
  // Minimises f over the linear units' biases and precisions: they get mean 0 and variance 1.
  void calibrate(Model& model, const StateGrid& states) const;

  // The statistics of the missing cells, each set to its mean under the model where h is the
  // sample's `activations`. They are empty if the data are complete.
  Statistics imputed(const Matrix& activations, const Model& model) const;
  // What the M-step of EM minimises: minus the mean of log p(v, h), with the samples' hidden means
  // fixed at `activations` and the missing cells imputed from `origin`. It is convex in the
  // weights.
  Objective complete_data(const Matrix& activations, const Model& origin) const;
  // That, plus a proximal term: the variance over the states of the change in log p(h) since
  // `origin`. A few states carry most of a sample's weight, too few to determine the couplings, and
  // the term keeps a step from fitting their noise. With missing cells, sparsity or linear units,
  // the term is added to f itself.
  Objective em_surrogate(const Matrix& activations, const Model& origin,
                         const StateGrid& states) const;

  // Makes `reference` the products at a model whose hidden means are known.
  void move_products(const Model& model, const Matrix& activations, DataProducts& reference) const;

 private:
  // At each node of the offsets: the origin's energies, and the states' weights in the variance.
  struct Proximal {
    std::vector<Matrix> energies;
    std::vector<Matrix> weights;
  };

  DataSide data_side(const Model& model, const Matrix& inputs, const DataProducts* reference) const;
  ModelSide model_side(const Model& model, const StateGrid& states,
                       std::vector<Matrix> energies) const;
  double visible_loss(const Model& model, const ObservedSums& observed) const;
  Matrix project(const Matrix& weights, const DataProducts* reference) const;
  void add_correlation(const Matrix& weighted, const DataProducts* reference, Matrix& total) const;

  const Problem& problem_;
  Posterior posterior_;
  Workers& workers_;
  std::optional<DataSide> fixed_;  // of complete_data()
  std::optional<Proximal> proximal_;
  mutable std::optional<double> null_value_;
};

}  // namespace rbmnet

#endif
