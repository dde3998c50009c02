// The objective to second order in each feature's own parameters, with p(h) and the samples'
// posteriors held. The features then interact only through the terms of log p(h).
#ifndef RBMNET_CORE_SOLVERS_ML_FEATURE_MODELS_H
#define RBMNET_CORE_SOLVERS_ML_FEATURE_MODELS_H

#include "core/solvers/ml/energy_model.h"

namespace rbmnet {

class FeatureModels {
 public:
  FeatureModels(const Objective& objective, const ElasticNet& penalty, const Model& origin,
                const Evaluation& at_origin, const EnergyModel& energy);

  // Takes every parameter to its best under forces on the terms.
  TermMove respond(const Vector& forces);
  // The rest are of the last response. The squared length of its step, in the models' curvature.
  double squared_length() const { return squared_length_; }
  // Minus the derivative of its terms in the forces.
  Matrix compliance() const;
  // After a share of its step.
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
    Table<float> grams{};  // swept of all but the weights
    Table<float> l1{};
    Eigen::ArrayXf lower{};
    Eigen::ArrayXf upper{};
  };

  void fill(Tile& tile, const Evaluation& at_origin, const EnergyModel& energy,
            const std::vector<WeightedStates>& typical) const;
  Table<float> gaussian_grams(const Tile& tile, const Evaluation& at_origin) const;
  Table<float> sampled_grams(const Tile& tile, const std::vector<WeightedStates>& typical) const;
  void damp(Tile& tile) const;
  double respond(const Table<float>& forces, Tile& tile, double* products) const;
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
