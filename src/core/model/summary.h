// Each feature's weighted mean and sd over its observed values, in one pass over the data.
#ifndef RBMNET_CORE_MODEL_SUMMARY_H
#define RBMNET_CORE_MODEL_SUMMARY_H

#include <vector>

#include "core/data/data.h"

namespace rbmnet {

// An sd that is made of rounding errors is exactly zero.
struct Summary {
  double mass = 0;  // the share of the samples' weight in which the feature is observed
  double mean = 0;  // less the covariates' trend, as is `sd`
  double sd = 0;
  double raw_sd = 0;    // with the trend
  bool is_tied = true;  // whether one value has 80% of the mass or more
};

// Of data that are not yet standardised. A feature's summary depends on no other feature.
std::vector<Summary> summarize_features(const Data& data, Workers& workers);

}  // namespace rbmnet

#endif
