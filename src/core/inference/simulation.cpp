#include "core/inference/simulation.h"

#include <cmath>
#include <limits>
#include <map>
#include <stdexcept>

#include "core/inference/annealed.h"

namespace rbmnet {
namespace {

constexpr double kDecisiveLogOdds = 1000;
constexpr double kDrawingBudget = 4e9;
constexpr int kSettlingSweeps = 50;

// Independent draws of positions in a table.
Indices draw_positions(Matrix log_weights, Index count, Random& random) {
  normalize_log_weights(log_weights);
  double* const first = log_weights.data();
  double* const last = first + log_weights.size();
  std::partial_sum(first, last, first);
  Indices positions(count);
  for (Index& position : positions)
    position = std::lower_bound(first, last, random.uniform() * *(last - 1)) - first;
  return positions;
}

Matrix draw_enumerated(const Machine& machine, const StateGrid& states, const Vector& clamp,
                       Index count, Random& random, Workers& workers) {
  // An agreeing state scores one for each unit clamped on; any other scores less.
  const Vector agreement = clamp.array().isNaN().select(0.0, 2 * clamp.array() - 1);
  const double perfect = agreement.cwiseMax(0.0).sum();
  const Matrix energy = (states.table(agreement).array() == perfect)
                            .select(hidden_energy(machine, states, workers),
                                    -std::numeric_limits<double>::infinity());
  const Indices positions = draw_positions(energy, count, random);
  Matrix draws(states.units(), count);
  for (Index at = 0; at < count; ++at)
    draws.col(at) = states.state(positions[at] % energy.rows(), positions[at] / energy.rows());
  return draws;
}

// Resamples annealed chains by their weights, then runs on so that copies part ways.
Matrix draw_annealed(const Fitted& fitted, const Machine& machine, const Vector& clamp, Index count,
                     Random& random, Workers& workers) {
  const HiddenEnergy energy(machine, workers);
  AnnealingPlan plan = plan_annealing(energy, fitted.activity,
                                      std::clamp<Index>(4 * count, 32, 2048), kDrawingBudget);
  plan.free.clear();
  for (Index unit = 0; unit < clamp.size(); ++unit) {
    if (std::isnan(clamp[unit])) {
      plan.free.push_back(unit);
    } else {
      plan.base[unit] = (2 * clamp[unit] - 1) * kDecisiveLogOdds;
    }
  }
  const Annealed annealed = anneal(energy, fitted.hidden, plan, random.split(), workers);
  Matrix draws = pick_columns(annealed.states, draw_positions(annealed.log_weights, count, random));
  const Random streams = random.split();
  workers.run(count, [&](Index at) {
    Random stream = streams.stream(at);
    GibbsChain chain(energy, fitted.hidden, draws.col(at));
    for (int sweep = 0; sweep < kSettlingSweeps; ++sweep)
      chain.sweep(1, plan.base, plan.free, stream);
    draws.col(at) = chain.state();
  });
  return draws;
}

}  // namespace

Matrix draw_hidden(const Fitted& fitted, const Vector& offsets, const Vector& clamp, Random random,
                   Workers& workers) {
  const HiddenLayer& hidden = fitted.hidden;
  if ((clamp.array() == 1).count() > hidden.most ||
      hidden.units - (clamp.array() == 0).count() < hidden.least) {
    throw std::runtime_error(
        "No state within the cardinality limits has the units clamped that way. Clamp fewer "
        "units.");
  }
  std::map<double, Indices> by_offset;
  for (Index at = 0; at < offsets.size(); ++at) by_offset[offsets[at]].push_back(at);
  const bool enumerates = fitted.is_cheap_to_enumerate();
  const StateGrid states = enumerates ? StateGrid::all_allowed(hidden) : StateGrid::listing(clamp);
  Matrix draws(hidden.units, offsets.size());
  for (const auto& [offset, members] : by_offset) {
    const Machine machine{fitted.model, fitted.visible, offset};
    const Matrix part =
        enumerates ? draw_enumerated(machine, states, clamp, length(members), random, workers)
                   : draw_annealed(fitted, machine, clamp, length(members), random, workers);
    for (Index at = 0; at < length(members); ++at) draws.col(members[at]) = part.col(at);
    workers.poll();
  }
  return draws;
}

Matrix draw_visible(const Fitted& fitted, const Vector& offsets, const Matrix& hidden,
                    const Random& random, Workers& workers) {
  const Model& model = fitted.model;
  const Matrix by_feature = model.weights.transpose();
  Matrix draws = Matrix::Zero(model.features(), hidden.cols());
  workers.for_ranges(hidden.cols(), 8, [&](Range part) {
    add_times(by_feature, hidden.middleCols(part.begin, part.size),
              draws.middleCols(part.begin, part.size));
    for (Index at = part.begin; at < part.end(); ++at) {
      const Machine machine{model, fitted.visible, offsets[at]};
      Random stream = random.stream(at);
      for (Index i = 0; i < model.features(); ++i) {
        const double mean = machine.mean(i, draws(i, at));
        draws(i, at) = fitted.visible.family[i] == FamilyId::kBinomial
                           ? static_cast<double>(stream.uniform() < mean)
                           : mean + std::sqrt(model.variance[i]) * stream.normal();
      }
    }
  });
  return draws;
}

}  // namespace rbmnet
