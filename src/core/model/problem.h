// What a solver is asked to minimise, and what it answers.
#ifndef RBMNET_CORE_MODEL_PROBLEM_H
#define RBMNET_CORE_MODEL_PROBLEM_H

#include "core/data/data.h"
#include "core/hidden/layer.h"
#include "core/model/model.h"
#include "core/model/nodes.h"
#include "core/model/posterior.h"
#include "core/visible/layer.h"

#include "core/penalty/activity.h"
#include "core/penalty/elastic_net.h"

namespace rbmnet {

// Weighted sums over each feature's observed cells: of 1, and as in Statistics.
struct ObservedSums {
  Vector mass;
  Vector v;
  Vector vv;
};

// The objective is -sum_n share_n log p(z_n) + penalty + sparsity + the biases' prior, which
// is one more observation of each feature that is not Gaussian, at its family's prior_value().
struct Problem {
  Data data;  // Gaussian features standardised, the others as they are
  VisibleLayer visible;
  Hidden hidden;
  Sparsity sparsity;
  Model null_model;       // the optimum with no weights
  Vector variance_floor;  // for Gaussian features
  // Each feature's mean z, and its variance, under the null model.
  Vector null_mean;
  Vector null_variance;
  ObservedSums observed;
  OffsetNodes offsets;
  Posterior::SharedPatterns missing_patterns{};  // see find_missing_patterns()

  Machine at_node(const Model& model, Index node) const {
    return {model, visible, offsets.nodes[node], offsets.strata[node]};
  }
  Machines at_nodes(const Model& model) const {
    Machines machines;
    for (Index node = 0; node < offsets.nodes.size(); ++node)
      machines.push_back(at_node(model, node));
    return machines;
  }
  Machine at_sample(const Model& model, Index sample) const {
    return {model, visible, data.offset_of(sample), data.stratum_of(sample)};
  }

  // Units may be left out only if they have no weights, and can_drop_units().
  Problem subset(const Indices& units, const Indices& features, Workers& workers) const;
  // Whether log p(h) is one quadratic for all samples.
  bool is_quadratic() const { return visible.all.non_gaussian.empty() && data.has_one_partition(); }
  // The prior's part of the objective, and its derivative in each visible bias.
  double prior_loss(const Model& model) const;
  Vector prior_slopes(const Model& model) const;
  // The last step in making a problem.
  void find_missing_patterns();
  // It refers to `data`, and spends on missing cells only what every iteration can afford.
  Posterior posterior() const;
  // The samples' hidden means, units x samples, from the data in single precision.
  Matrix hidden_means(const Model& model, Workers& workers) const;
};

struct Outcome {
  bool converged = false;
  Index passes = 0;  // over the data

  Outcome then(const Outcome& next) const { return {next.converged, passes + next.passes}; }
};

}  // namespace rbmnet

#endif
