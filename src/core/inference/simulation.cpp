#include "core/inference/simulation.h"

#include <cmath>
#include <map>
#include <stdexcept>

#include "core/inference/gibbs.h"

namespace rbmnet {
namespace {

// The largest grid of states that is held at once, and the work of filling it.
constexpr double kLargestDrawnGrid = 0x1p20;
constexpr double kDrawingBudget = 2e9;
// Copies of one annealed chain part ways in this many sweeps.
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

Matrix draw_states(const Fitted& fitted, const Marginal& marginal, Index count, Random& random,
                   Workers& workers) {
  const bool is_cheap = fitted.hidden->enumeration_cost() <= kLargestDrawnGrid &&
                        fitted.enumeration_cost() <= kDrawingBudget;
  const Expectation& expectation =
      expectation_by(is_cheap ? Summation::kEnumerated : Summation::kAnnealed);
  const Random streams = random.stream(0);
  const StateGrid states =
      expectation.states(marginal, fitted.landmarks(), random.stream(1), workers);
  const Indices positions = draw_positions(marginal.energy(states, workers), count, random);
  Matrix draws(states.units(), count);
  for (Index at = 0; at < count; ++at) draws.col(at) = states.state(positions[at]);
  if (expectation.is_exact()) return draws;
  const LocalEnergy energy(marginal);
  const Vector no_base = Vector::Zero(states.units());
  workers.run(count, [&](Index at) {
    Random stream = streams.stream(at);
    GibbsChain chain(energy, draws.col(at));
    for (int sweep = 0; sweep < kSettlingSweeps; ++sweep) chain.sweep(1, no_base, stream);
    draws.col(at) = chain.state();
  });
  return draws;
}

// All units, given the binary ones' states.
Matrix add_linear_draws(const LinearPart& part, const Matrix& states, Random& random) {
  Matrix draws = part.means(states);
  Matrix normals(part.intercepts.size(), states.cols());
  if (normals.size() == 0) return draws;
  for (Index at = 0; at < normals.size(); ++at) normals(at) = random.normal();
  draws.bottomRows(normals.rows()) +=
      times(part.covariance, solve_cholesky_factor(part.covariance, normals));
  return draws;
}

}  // namespace

Matrix draw_hidden(const Fitted& fitted, const Vector& offsets, const Vector& clamp, Random random,
                   Workers& workers) {
  const Indices free = which(clamp.size(), [&](Index unit) { return std::isnan(clamp[unit]); });
  const Vector held = clamp.array().isNaN().select(0, clamp);
  const auto held_on = static_cast<Index>(held.head(fitted.model.binary_units()).sum());
  const Index binary = length(fitted.model.binary_among(free));
  const Index least = std::max<Index>(fitted.hidden->least - held_on, 0);
  const Index most = std::min(fitted.hidden->most - held_on, binary);
  if (least > most) {
    throw std::runtime_error(
        "No state within the cardinality limits has the units clamped that way. Clamp fewer "
        "units.");
  }
  Matrix draws = repeat(held, offsets.size());
  if (free.empty()) return draws;
  const Fitted given{fitted.model.given(free, held), fitted.visible,
                     make_hidden_layer(length(free), least, most, length(free) - binary),
                     pick(fitted.activity, free)};
  std::map<double, Indices> by_offset;
  for (Index at = 0; at < offsets.size(); ++at) by_offset[offsets[at]].push_back(at);
  for (const auto& [offset, members] : by_offset) {
    const Marginal marginal = given.marginal(offset, workers);
    const Matrix states = most == 0
                              ? Matrix::Zero(binary, length(members))
                              : draw_states(given, marginal, length(members), random, workers);
    const Matrix part = add_linear_draws(marginal.linear, states, random);
    for (Index at = 0; at < length(members); ++at)
      put_rows(part.col(at), free, draws.col(members[at]));
    workers.poll();
  }
  return draws;
}

Matrix draw_visible(const Fitted& fitted, const Vector& offsets, const Matrix& hidden,
                    const Random& random, Workers& workers) {
  const Model& model = fitted.model;
  const Matrix by_feature = model.weights.transpose();
  Matrix draws = Matrix::Zero(model.features(), hidden.cols());
  constexpr Index kGrain = 8;
  workers.for_ranges(hidden.cols(), kGrain, [&](Range part) {
    add_times(by_feature, hidden.middleCols(part.begin, part.size),
              draws.middleCols(part.begin, part.size));
    for (Index at = part.begin; at < part.end(); ++at) {
      const Machine machine{model, fitted.visible, offsets[at]};
      Random stream = random.stream(at);
      for (Index i = 0; i < model.features(); ++i) {
        draws(i, at) =
            fitted.visible.family(i).draw(machine.mean(i, draws(i, at)), model.variance[i], stream);
      }
    }
  });
  return draws;
}

}  // namespace rbmnet
