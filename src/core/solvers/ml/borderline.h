// Which samples an expectation step must look at. With thousands of features most have every unit
// far from its threshold, and a round's change in the weights cannot bring it back.
#ifndef RBMNET_CORE_SOLVERS_ML_BORDERLINE_H
#define RBMNET_CORE_SOLVERS_ML_BORDERLINE_H

#include "core/support/tables.h"

namespace rbmnet {

// For independent binary units. It can overlook a sample, so convergence must be judged on all.
class Borderline {
 public:
  explicit Borderline(Index samples) : waits_(Vector::Ones(samples)) {}

  // The samples that may have come near a threshold since their inputs were noted, or all of them
  // where that is little more work.
  Indices due() const {
    constexpr double kMostDue = 0.75;
    const Index samples = waits_.size();
    const Indices rows = which(samples, [&](Index row) {
      for (Index unit = 0; unit < pace_.size(); ++unit) {
        if (std::abs(inputs_(unit, row)) < kSaturated + waits_[row] * pace_[unit]) return true;
      }
      return pace_.size() == 0;
    });
    const bool are_most =
        static_cast<double>(rows.size()) > kMostDue * static_cast<double>(samples);
    return are_most || rows.empty() ? first_indices(samples) : rows;
  }

  // One round's inputs for `rows`, which are all samples the first time.
  void note(const Indices& rows, const Matrix& fresh) {
    if (inputs_.size() == 0) {
      inputs_ = fresh;
      return;
    }
    pace_ = Vector::Zero(fresh.rows());
    for (Index at = 0; at < length(rows); ++at) {
      for (Index unit = 0; unit < fresh.rows(); ++unit) {
        double& input = inputs_(unit, rows[at]);
        pace_[unit] = std::max(pace_[unit], std::abs(fresh(unit, at) - input) / waits_[rows[at]]);
        input = fresh(unit, at);
      }
      waits_[rows[at]] = 0;
    }
    waits_.array() += 1;
  }

  // As they were last noted.
  const Matrix& inputs() const { return inputs_; }

 private:
  static constexpr double kSaturated = 10;  // log odds

  Matrix inputs_;
  Vector waits_;  // the rounds from each sample's last inputs to the next round
  Vector pace_;   // the most that a unit's inputs moved in the last round
};

}  // namespace rbmnet

#endif
