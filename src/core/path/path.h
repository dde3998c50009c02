// The path over lambda.
//
// The likelihood's gradient vanishes at W = 0, which is thus a local minimum at every lambda, so
// the path cannot start from the null model as glmnet's does. It starts at a moderate lambda, from
// the data's rotated principal components, and follows that solution both ways by warm starts.
// Units die on the way up. On the way down, those that have never lived are seeded from the
// residuals.
//
//   penalties    the penalty at each lambda        fitter       the fit at one lambda
//   lambdas      the sequence of lambdas           redundancy   which units to retire
//   components   principal components, varimax     walk         from one lambda to the next
//   seeds        components to hidden means        identity     the units' order and direction
//   growth       the start, and new units          shorten      short signatures, from evidence
#ifndef RBMNET_CORE_PATH_PATH_H
#define RBMNET_CORE_PATH_PATH_H

#include <functional>
#include <optional>

#include "core/model/compact_model.h"
#include "core/path/fitter.h"

namespace rbmnet {

struct WarmStart {
  Model model;
  double lambda;
};

struct PathSettings {
  PenaltySettings penalty;
  SolverSettings solver;
  SolverMaker solver_maker = make_solver;
  std::vector<double> lambdas;  // decreasing; empty to find them
  Index count = 1;
  double smallest_ratio = kNotANumber;  // NaN to find it
  double most_features = kInfinity;
  bool relaxes = false;
  bool starts_at_random = false;
  bool fixes_identities = true;
  // Its units keep their order and direction, and no new ones join them.
  std::optional<WarmStart> start;
};

struct PathPoint {
  double lambda;
  CompactModel model;
  CompactModel relaxed;
  Outcome outcome;
  Vector activity{};  // before identities are fixed
};

struct Path {
  std::vector<PathPoint> points;
  Method method;
};

// Is told the share of the work that is done, by one thread at a time.
using Progress = std::function<void(double)>;

// May add a working copy to the prepared data. `random` serves only a random start and the solvers
// that sample.
Path fit_path(Prepared& prepared, const PathSettings& settings, Random random, Workers& workers,
              const Progress& progress);

}  // namespace rbmnet

#endif
