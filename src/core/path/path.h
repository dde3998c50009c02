// The path over lambda. Zero weights are a local optimum at every lambda, so it cannot start from
// the null model as glmnet's does. It starts from a search at a moderate lambda, the anchor, and
// walks both ways. Units die on the way up, and are born on the way down into slots never used.
#ifndef RBMNET_CORE_PATH_PATH_H
#define RBMNET_CORE_PATH_PATH_H

#include <functional>

#include "core/model/compact_model.h"
#include "core/path/fitter.h"

namespace rbmnet {

struct PathPoint {
  double lambda;
  CompactModel model;
  CompactModel relaxed;
  Outcome outcome;
  Vector activity{};  // as the solver found it, if it tells; before identities are fixed
};

struct Path {
  std::vector<PathPoint> points;
  Method method;
};

// Is told the share of the work that is done, by one thread at a time.
using Progress = std::function<void(double)>;

// May add a working copy to the prepared data.
Path fit_path(Prepared& prepared, const PathSettings& settings, Random random, Workers& workers,
              const Progress& progress);

}  // namespace rbmnet

#endif
