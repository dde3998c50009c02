// The objective to second order in each feature's own parameters, with p(h) and the samples'
// posteriors held fixed. The features then interact only through the terms of log p(h).
#ifndef RBMNET_CORE_SOLVERS_NEWTON_FEATURE_MODELS_H
#define RBMNET_CORE_SOLVERS_NEWTON_FEATURE_MODELS_H

#include "core/solvers/newton/partition_model.h"

namespace rbmnet {

class FeatureModels {
 public:
  FeatureModels(const Objective& objective, const ElasticNet& penalty, const Model& origin,
                const Evaluation& at_origin, const PartitionModel& partition);

  // Finds d(y), and returns t.
  DualPoint solve(const Vector& duals);
  // The rest are of the last d. This is sum_i d_i'H_i d_i.
  double squared_length() const { return squared_length_; }
  // -dt/dy: sum_i A_i H_i^-1 A_i' over the variables that are not at zero or at a limit.
  Matrix inverse_hessian() const;
  // The model after a share of d.
  Model model(double share = 1) const;

 private:
  // Features of one family, in rows. A feature's variables are its weights and its natural bias
  // and then, if it is Gaussian, the relative change in its precision.
  struct Tile {
    Indices features;
    const Family* family;
    Table<float> origin{};
    Table<float> solution{};
    Table<float> slopes{};
    Table<float> loadings{};
    Table<float> grams{};  // H_i, swept of all but the weights
    Table<float> l1{};
    Eigen::ArrayXf lower{};
    Eigen::ArrayXf upper{};
  };

  void fill(Tile& tile, const Evaluation& at_origin, const PartitionModel& partition,
            const std::vector<WeightedStates>& typical) const;
  Table<float> gaussian_grams(const Tile& tile, const Evaluation& at_origin) const;
  Table<float> sampled_grams(const Tile& tile, const std::vector<WeightedStates>& typical) const;
  void damp(Tile& tile) const;
  double solve(const Table<float>& duals, Tile& tile, double* products) const;
  Table<float> inverse_grams(const Tile& tile) const;
  Index kind_of(const Tile& tile) const { return terms_.is_rare(*tile.family) ? 1 : 0; }

  const Objective& objective_;
  const ElasticNet& penalty_;
  const Model origin_;
  const EnergyTerms& terms_;
  Index units_;
  std::vector<Tile> tiles_;
  Vector hidden_slopes_;
  Vector hidden_curvature_;
  Vector hidden_step_;
  double squared_length_ = 0;
};

}  // namespace rbmnet

#endif
