// The exact sum over all hidden states.
#ifndef RBMNET_CORE_INFERENCE_ENUMERATED_H
#define RBMNET_CORE_INFERENCE_ENUMERATED_H

#include "core/inference/expectation.h"

namespace rbmnet {

// Entry n is the log of the part of Z that lies in the states with n units on.
inline Vector log_partition_by_count(const Marginal& marginal, Workers& workers) {
  const HiddenLayer& hidden = marginal.hidden;
  Vector parts = Vector::Constant(hidden.most + 1, -kInfinity);
  for_each_grid(hidden.units, hidden.least, hidden.most, [&](const StateGrid& states) {
    const Matrix energy = marginal.energy(states, workers);
    const Matrix counts =
        (energy.array() > -kInfinity).select(states.table(Vector::Ones(hidden.units)), -1);
    const auto most = static_cast<Index>(counts.maxCoeff());
    // Of a large sum, each grid has one count, which is that of its first state.
    for (auto on = static_cast<Index>(std::max(counts(0), 0.0)); on <= most; ++on) {
      const auto is_counted = counts.array() == static_cast<double>(on);
      if (is_counted.any())
        parts[on] = log_add_exp(parts[on], log_sum_exp(is_counted.select(energy, -kInfinity)));
    }
    workers.poll();
  });
  return parts;
}

class Enumerated final : public Expectation {
 public:
  bool is_exact() const override { return true; }

  StateGrid states(const Marginal& marginal, const Landmarks& /*landmarks*/, Random /*random*/,
                   Workers& /*workers*/) const override {
    return marginal.hidden.all_states();
  }

  LogPartition log_partition(const Marginal& marginal, const Landmarks& /*landmarks*/,
                             Random /*random*/, Workers& workers) const override {
    const HiddenLayer& hidden = marginal.hidden;
    double total = -kInfinity;
    for_each_grid(hidden.units, hidden.least, hidden.most, [&](const StateGrid& states) {
      total = log_add_exp(total, log_sum_exp(marginal.energy(states, workers)));
      workers.poll();
    });
    return {total};
  }
};

}  // namespace rbmnet

#endif
