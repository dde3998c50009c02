// What is known of the samples, and its fixed effects on the features.
#ifndef RBMNET_CORE_DATA_COVARIATES_H
#define RBMNET_CORE_DATA_COVARIATES_H

#include "core/support/parallel.h"
#include "core/support/tables.h"

namespace rbmnet {

// Stands for a sample without covariates, or with average ones.
constexpr Index kNoStratum = -1;

// Either set of effects is terms x features, or empty. A feature has effects in at most one.
struct Covariates {
  Matrix design;  // terms x samples
  Matrix trend;   // trend' * design is taken from the values of Gaussian features
  Matrix bias;    // bias' * design is added to the biases of the others
  // With effects on the biases: each sample's number, from zero, among the design's distinct
  // columns. Each such stratum has its own partition function.
  Indices strata;

  bool has_trend(Range features) const {
    return trend.size() > 0 && !trend.middleCols(features.begin, features.size).isZero(0);
  }
  bool has_trend(Index feature) const { return has_trend({feature, 1}); }
  double trend_at(Index sample, Index feature) const {
    return trend.col(feature).dot(design.col(sample));
  }
  // Features x samples, for some columns of the design.
  Matrix trend_of(Range features, const MatrixView& terms) const {
    return times(trend.middleCols(features.begin, features.size).transpose(), terms);
  }

  bool has_strata() const { return !strata.empty(); }
  Index stratum_of(Index sample) const { return has_strata() ? strata[sample] : kNoStratum; }
  // The samples of each stratum.
  std::vector<Indices> members() const {
    std::vector<Indices> found;
    for (Index sample = 0; sample < length(strata); ++sample) {
      found.resize(std::max(length(found), strata[sample] + 1));
      found[strata[sample]].push_back(sample);
    }
    return found;
  }
  // Terms x strata.
  Matrix stratum_design() const {
    Indices firsts;
    for (const Indices& samples : members()) firsts.push_back(samples.front());
    return pick_columns(design, firsts);
  }

  Covariates subset(const Indices& features) const {
    const auto own = [&](const Matrix& effects) {
      return effects.size() == 0 ? effects : pick_columns(effects, features);
    };
    return {design, own(trend), own(bias), strata};
  }
};

}  // namespace rbmnet

#endif
