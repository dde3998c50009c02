// A few weighted points that stand in for the samples in the mean of log Z.
#ifndef RBMNET_CORE_MODEL_NODES_H
#define RBMNET_CORE_MODEL_NODES_H

#include "core/data/data.h"
#include "core/support/quadrature.h"

namespace rbmnet {

// A rule for the offsets of each stratum, one after another.
struct OffsetNodes : Quadrature {
  Indices strata;  // of each node

  // The nodes of each stratum's lowest and highest offset.
  Indices ends() const {
    Indices found;
    for (Index first = 0, count = 0; first < nodes.size(); first += count) {
      count = std::count(strata.begin(), strata.end(), strata[first]);
      const Indices order = ranked(nodes.segment(first, count));
      found.push_back(first + order.front());
      if (count > 1) found.push_back(first + order.back());
    }
    return found;
  }
};

inline OffsetNodes offset_nodes(const Data& data) {
  constexpr Index kNodesPerStratum = 8;
  if (!data.covariates().has_strata()) {
    const Quadrature rule = summarize_values(data.offset(), data.share(), kNodesPerStratum);
    return {rule, Indices(rule.nodes.size(), kNoStratum)};
  }
  OffsetNodes all{{Vector(), Vector()}, {}};
  for (const Indices& samples : data.covariates().members()) {
    const Vector share = pick(data.share(), samples);
    const Quadrature rule =
        summarize_values(data.has_offset() ? pick(data.offset(), samples) : Vector(),
                         share / share.sum(), kNodesPerStratum);
    const Index count = rule.nodes.size();
    all.strata.insert(all.strata.end(), count, data.stratum_of(samples.front()));
    all.nodes.conservativeResize(length(all.strata));
    all.weights.conservativeResize(length(all.strata));
    all.nodes.tail(count) = rule.nodes;
    all.weights.tail(count) = rule.weights * share.sum();
  }
  return all;
}

}  // namespace rbmnet

#endif
