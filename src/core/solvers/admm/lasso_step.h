// The lasso step. Given the covariance S of the units, each feature solves a small elastic net,
//
//   minimise (s - 2 r'u + u'S u) / (2 sigma^2) + log sigma + penalty(u / sigma^2),
//
// by coordinate descent on its loadings u = sigma^2 w and then a closed form for sigma. Unlike the
// weights, the loadings hardly depend on sigma.
#ifndef RBMNET_CORE_SOLVERS_ADMM_LASSO_STEP_H
#define RBMNET_CORE_SOLVERS_ADMM_LASSO_STEP_H

#include "core/objective/objective.h"

namespace rbmnet::admm {

struct LassoReport {
  explicit LassoReport(Index units) : induced(units), overlaps(Matrix::Zero(units, units)) {}
  LassoReport& operator+=(const LassoReport& other) {
    induced += other.induced;
    overlaps += other.overlaps;
    largest_change = std::max(largest_change, other.largest_change);
    squared_change += other.squared_change;
    nonzero += other.nonzero;
    return *this;
  }

  Quadratic induced;  // what the features add to log p(h): G and a field
  // Entry jk is the sum of u_ij^2 / sigma_i^2 over the features with a weight on unit k.
  Matrix overlaps;
  // Of the changes in the parameters, each times the square root of its curvature.
  double largest_change = 0;
  double squared_change = 0;
  double nonzero = 0;  // the number of weights
};

// It works on its own copy of the features' parameters, in single precision.
class Lassos {
 public:
  Lassos(const Objective& objective, const ElasticNet& penalty, const Model& model);
  ~Lassos();
  Lassos(const Lassos&) = delete;
  Lassos& operator=(const Lassos&) = delete;

  // Whether the data are complete and dense. It then takes both products with them in its own
  // layout, by inputs() and add_data(). Otherwise it needs set_data(), and the model a write().
  bool reads_data() const { return reads_data_; }
  // W v, under the accepted weights.
  Matrix inputs() const;
  // `change` is that of the activations, times the samples' shares.
  void add_data(const Matrix& change);
  void set_data(const Statistics& observed);

  // `dual` is S. A proximal term, `weight` * sum_j S_jj (u_j - old u_j)^2 / (2 sigma^2), keeps the
  // problem convex where S is not. The report has only `induced` unless it `is_detailed`.
  LassoReport step(const Matrix& dual, const Vector& mean, double weight, bool is_detailed);
  // Makes the last step's result the accepted one. `mean` is what that step was given.
  void accept(const Vector& mean);
  // Writes the accepted weights, visible biases and variances, if they are new.
  void write(Model& model);

 private:
  struct Tile;

  const Objective& objective_;
  const ElasticNet& penalty_;
  bool reads_data_;
  std::vector<Tile> tiles_;
  Data::PackedTables data_covariances_;  // r
  Data::PackedTables accepted_weights_;
  std::optional<Vector> unwritten_mean_;
};

}  // namespace rbmnet::admm

#endif
