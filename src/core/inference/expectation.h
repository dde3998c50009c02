// Ways to sum over the hidden states, which give log Z and the model's moments.
#ifndef RBMNET_CORE_INFERENCE_EXPECTATION_H
#define RBMNET_CORE_INFERENCE_EXPECTATION_H

#include <cstdint>
#include <memory>

#include "core/model/marginal.h"

namespace rbmnet {

struct LogPartition {
  double value = 0;
  double standard_error = 0;
  double effective_size = kNotANumber;  // of the sample behind an estimate
  bool is_reliable = true;
};

// What is known of where the mass of p(h) lies.
struct Landmarks {
  Matrix means;  // of typical samples, units x samples
  Vector share;
  Matrix states;  // that have had a high probability, and are counted exactly
};

class Expectation {
 public:
  virtual ~Expectation() = default;

  // If so, states() is the same for every model.
  virtual bool is_exact() const { return false; }
  // Weighted states, whose sum of any function times exp(energy) stands for the sum over all.
  virtual StateGrid states(const Marginal& marginal, const Landmarks& landmarks, Random random,
                           Workers& workers) const = 0;
  virtual LogPartition log_partition(const Marginal& marginal, const Landmarks& landmarks,
                                     Random random, Workers& workers) const {
    return {log_sum_exp(marginal.energy(states(marginal, landmarks, random, workers), workers))};
  }
};

enum class Summation : std::uint8_t { kEnumerated, kSampled, kAnnealed };

const Expectation& expectation_by(Summation summation);

// For a solver, which sums at every step: all states if they cost no more than a sample of them.
const Expectation& expectation_for_fit(const HiddenLayer& hidden);
// Whether that is exact for this many of a layer's binary units: if their grid_cost() is within
// this bound, or if a cardinality limit leaves a short list of states.
constexpr double kLargestFitGrid = 0x1p15;
bool is_enumerable(Index units, const HiddenLayer& hidden);

}  // namespace rbmnet

#endif
