// The data's statistics under codes that change from round to round.
#ifndef RBMNET_CORE_ML_TALLY_H
#define RBMNET_CORE_ML_TALLY_H

#include "core/problem.h"

namespace rbmnet {

// Most codes are saturated and stay so, which leaves few samples to count again.
class Tally {
 public:
  // Codes that move by less than `least_change` are left as they were counted.
  Tally(const Problem& problem, double least_change, Workers& workers);

  // Moves by the share `rate` towards new codes and the missing cells' statistics under them.
  // Returns the largest mean distance of a unit's codes from the new ones, before the move.
  // A rate above one, which is not for missing cells, stops each code at 0 or 1.
  double approach(const Matrix& codes, const Statistics& missing, double rate);

  const Statistics& seen() const { return seen_; }
  const Matrix& codes() const { return codes_; }

 private:
  const Data& data_;
  Workers& workers_;
  double least_change_;
  Statistics seen_;
  Statistics missing_;  // the missing cells' part of those
  Matrix codes_;
};

}  // namespace rbmnet

#endif
