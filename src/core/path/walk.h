// Follows one local minimum as lambda moves in one direction, by warm starts.
#ifndef RBMNET_CORE_PATH_WALK_H
#define RBMNET_CORE_PATH_WALK_H

#include "core/path/path.h"

namespace rbmnet {

class Walk {
 public:
  // If it `grows`, the units that are dead at the start may be born as lambda falls.
  Walk(Fitter& fitter, Estimate start, bool grows)
      : fitter_(fitter),
        grows_(grows),
        estimate_(std::move(start)),
        unborn_(estimate_.model.dead_units()) {}

  PathPoint go_to(double lambda);
  // The top of a path has no penalised weights, whatever the walk still holds.
  PathPoint go_to_null(double lambda);

  const Model& model() const { return estimate_.model; }

 private:
  void step(double lambda, Accuracy accuracy);
  void refit(double lambda, Accuracy accuracy, Matrix seeds = {});
  PathPoint report() const;

  Fitter& fitter_;
  bool grows_;
  Estimate estimate_;
  // A unit that has died is not used again, since its name would then have two meanings.
  Indices unborn_;
  double next_growth_ = kInfinity;  // no units are tried above this lambda
  // The last fit failed, and the model that was kept is not known to beat the null model.
  bool reports_null_ = false;
};

}  // namespace rbmnet

#endif
