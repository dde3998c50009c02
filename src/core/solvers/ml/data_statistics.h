// The data's statistics under activations that change from round to round.
#ifndef RBMNET_CORE_SOLVERS_ML_DATA_STATISTICS_H
#define RBMNET_CORE_SOLVERS_ML_DATA_STATISTICS_H

#include "core/model/problem.h"

namespace rbmnet {

// Most activations are saturated and stay so, which leaves few samples to count again.
class DataStatistics {
 public:
  // Activations that move by less than `least_change` are left as they were counted. Unless it
  // `counts`, which missing cells need, seen() has the mean of h alone.
  DataStatistics(const Problem& problem, double least_change, bool counts, Workers& workers);

  // Moves by the share `rate` towards new activations and the missing cells' statistics under them.
  // Returns the largest mean distance of a unit's activations from the new ones, before the move.
  // A rate above one, which is not for missing cells, is for binary units and stops at 0 or 1.
  double approach(const Matrix& activations, const Statistics& missing, double rate);
  // That move, times the samples' shares. It joins the products in seen() only by count_change().
  const Matrix& change() const { return change_; }
  void count_change() { data_.add_correlation(change_, workers_, Precision::kSingle, seen_.vh); }

  // Linear units turn slowly into each other, since only the penalty cares how they are mixed. This
  // carries their new activations on by Nesterov's momentum, which restarts when it overshoots.
  void add_momentum(Matrix& activations);

  const Statistics& seen() const { return seen_; }
  const Matrix& activations() const { return activations_; }

 private:
  const Data& data_;
  Workers& workers_;
  Index binary_;
  double least_change_;
  Statistics seen_;
  Statistics missing_;  // the missing cells' part of those
  Matrix activations_;
  Matrix change_;
  Matrix last_linear_;  // before the momentum was added
  double steps_ = 0;    // since it restarted
};

}  // namespace rbmnet

#endif
