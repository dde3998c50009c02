// The smooth part of the objective, as the data's statistics against the model's.
#ifndef RBMNET_CORE_SOLVERS_ML_OBJECTIVE_H
#define RBMNET_CORE_SOLVERS_ML_OBJECTIVE_H

#include "core/model/problem.h"

namespace rbmnet {

// Single precision reaches no finer threshold.
constexpr double kFinestInSingle = 1e-4;

// The two products with the data, and their other factors. Empty, they stand for zeros.
struct DataProducts {
  Matrix weights;
  Matrix inputs;       // less the hidden biases
  Matrix activations;  // times the samples' shares
  Matrix correlations;
};

struct DataSide {
  Statistics statistics;
  Matrix activations;  // what stands for h in each sample's statistics
  double value;
};

struct ModelSide {
  Statistics statistics;
  HiddenMoments moments;
  Matrix node_sums;  // the weighted mean of h at each node of the offsets
  double log_partition;
  std::vector<Matrix> log_chances;  // of the states at each node
};

struct Evaluation {
  double value;
  Model gradient;  // `variance` holds the derivative in the log variance
  DataSide data;
  ModelSide model;
};

class Objective {
 public:
  Objective(const Problem& problem, Workers& workers);

  const Problem& problem() const { return problem_; }
  const Posterior& posterior() const { return posterior_; }
  const VisibleLayer& visible() const { return problem_.visible; }
  Workers& workers() const { return workers_; }

  // The statistics of the missing cells under some activations, with the null model standing in for
  // them.
  Statistics null_missing(const Matrix& activations) const;

  // Without the gradient, and with the data in single precision. `inputs` are the hidden units', if
  // they are known.
  double value(const Model& model, const StateGrid& states, Matrix inputs = {}) const;
  double null_value() const;  // computed once
  // Moves the hidden biases to their best. It is for complete samples and binary units.
  void balance(Model& model, const StateGrid& states) const;
  // Gives the linear units mean 0 and variance 1 under the model, where value() is least.
  void calibrate(Model& model, const StateGrid& states) const;
  // It first calibrates the model or, under a sparsity target, moves the hidden biases to their
  // best. With `near`, the products at a model nearby, only the differences from them are
  // multiplied. Single precision is ample for those.
  // `tables` are the model's energies, if they are known.
  Evaluation evaluate(Model& model, const StateGrid& states, const DataProducts* near = nullptr,
                      std::vector<Matrix> tables = {}) const;
  // log p(h) + log Z for each state, at each node of the offsets.
  std::vector<Matrix> energies(const Model& model, const StateGrid& states) const;
  // The maximisation step of EM from `origin`, on a sample of states. evaluate() then holds the
  // samples' hidden means fixed, which makes it convex in the weights. A few states carry most of
  // the sample's weight, too few to pin the couplings, so it also charges for the variance of the
  // change in log p(h) over many. Missing cells, sparsity and linear units keep the true objective.
  Objective holding(const Matrix& activations, const Model& origin, const StateGrid& states) const;
  // Takes them to a model whose activations are known, by the same sums as evaluate().
  void move_products(const Model& model, const Matrix& activations, DataProducts& near) const;

 private:
  DataSide data_side(const Model& model, const Matrix& inputs, const DataProducts* near) const;
  double visible_loss(const Model& model) const;
  Matrix project(const Matrix& weights, const DataProducts* near) const;
  void add_correlation(const Matrix& weighted, const DataProducts* near, Matrix& total) const;
  ModelSide model_side(const Model& model, const StateGrid& states,
                       std::vector<Matrix> energies) const;

  const Problem& problem_;
  Posterior posterior_;
  Workers& workers_;
  struct Held {
    DataSide data;
    // At each node of the offsets: the origin's energies, and the states' shares in the variance.
    std::vector<Matrix> energies;
    std::vector<Matrix> shares;
  };
  std::optional<Held> held_;
  mutable std::optional<double> null_value_;
};

}  // namespace rbmnet

#endif
