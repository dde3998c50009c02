// The visible half of the splitting. Given the mean and covariance of h, every feature has a small
// elastic net of its own.
#ifndef RBMNET_CORE_SOLVERS_ML_FEATURE_STEPS_H
#define RBMNET_CORE_SOLVERS_ML_FEATURE_STEPS_H

#include "core/objective/objective.h"

namespace rbmnet {

struct StepReport {
  explicit StepReport(Index units) : energy(units), stiffness(Matrix::Zero(units, units)) {}
  StepReport& operator+=(const StepReport& other) {
    energy += other.energy;
    stiffness += other.stiffness;
    largest_change = std::max(largest_change, other.largest_change);
    squared_change += other.squared_change;
    nonzero += other.nonzero;
    return *this;
  }

  Quadratic energy;
  // How fast the coupling of units j and k falls as their covariance grows, through the weights of
  // k, were k's variance one.
  Matrix stiffness;
  // Of the weights' changes, each times the square root of its curvature.
  double largest_change = 0;
  double squared_change = 0;
  double nonzero = 0;  // the number of weights
};

// The moments of h that a step assumes. Where the covariance is not safely definite, `anchoring`
// times its diagonal ties the step to where it began.
struct AssumedMoments {
  const Vector& mean;
  const Matrix& covariance;
  double anchoring;
};

// Solves for the loadings, variance * w, in which the variances all but separate from the weights.
// It works on its own copy of the model, in single precision.
class GaussianSteps {
 public:
  GaussianSteps(const Objective& objective, const ElasticNet& penalty, const Model& model);
  ~GaussianSteps();
  GaussianSteps(const GaussianSteps&) = delete;
  GaussianSteps& operator=(const GaussianSteps&) = delete;

  // Whether all features are its own, complete and dense. It can then take both products with the
  // data itself, by inputs() and add_data(), and the model need not be saved between rounds.
  bool reads_data() const { return reads_data_; }
  // W v of some samples, under the kept weights.
  Matrix inputs(const Indices& rows) const;
  // `change` is that of the activations, times the samples' shares.
  void add_data(const Matrix& change);
  void set_data(const Statistics& seen);

  // Reports the features' whole energy, less its constant; the rest only if `is_detailed`.
  StepReport step(const AssumedMoments& assumed, bool is_detailed);
  // Keeps the present weights. `mean` is the one that the last step assumed.
  void keep(const Vector& mean);
  // Writes what was kept, if that is new.
  void save(Model& model);

 private:
  struct Tile;

  const Objective& objective_;
  const ElasticNet& penalty_;
  bool reads_data_;
  std::vector<Tile> tiles_;
  Data::PackedTables data_covariances_;
  Data::PackedTables kept_weights_;
  std::optional<Vector> unsaved_mean_;
};

// One safeguarded Newton step from the statistics under `chances`, carried over to the given mean
// and covariance. Reports the change in the couplings, to first order.
StepReport step_non_gaussian(const Objective& objective, const ElasticNet& penalty,
                             const Statistics& seen, const StateGrid& states, const Matrix& chances,
                             const AssumedMoments& assumed, double step_size, Model& model);

}  // namespace rbmnet

#endif
