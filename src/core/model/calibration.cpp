#include "core/model/calibration.h"

#include "core/model/marginal.h"

namespace rbmnet {
namespace {

// The linear units follow a mixture of Gaussians, with one for each state.
LinearExpansion expand_mixture(const LinearPart& part, const StateGrid& states, Matrix chances,
                               double weight) {
  const Index linear = part.intercepts.size();
  LinearExpansion expansion(linear);
  expansion.value = kInfinity;
  if (!part.is_proper()) return expansion;
  chances += states.table(part.binary);
  expansion.value = weight * normalize_log_weights(chances);
  const Vector share = Eigen::Map<const Vector>(chances.data(), chances.size());
  Matrix statistics(2 * linear, share.size());
  for (Index unit = 0; unit < linear; ++unit) {
    const Matrix shifts = states.table(Vector(part.slopes.row(unit)));
    statistics.row(unit) =
        Eigen::Map<const Eigen::ArrayXd>(shifts.data(), shifts.size()) + part.intercepts[unit];
  }
  const Matrix means = statistics.topRows(linear);
  statistics.bottomRows(linear) = mapped(means, [](double mean) { return square(mean) / -2; });
  const Vector center = times(statistics, share);
  statistics = shift_rows(std::move(statistics), -center);
  const Vector weights = weight * share;
  expansion.hessian = mean_products(statistics, weights);
  expansion.add_gaussians({weight, times(means, weights), mean_products(means, weights)},
                          part.covariance);
  return expansion;
}

}  // namespace

void calibrate(Model& model, const VisibleLayer& visible, const OffsetNodes& offsets,
               const StateGrid& states, Workers& workers) {
  const Index linear = model.linear_units();
  if (linear == 0) return;
  std::vector<Quadratic> energies;
  std::vector<Matrix> tables;
  for (Index node = 0; node < offsets.nodes.size(); ++node) {
    const Machine machine{model, visible, offsets.nodes[node], offsets.strata[node]};
    energies.push_back(quadratic_energy(model, machine, workers));
    tables.emplace_back(non_gaussian_energy(machine, visible.all.non_gaussian, states, workers) +
                        states.log_weights());
  }
  Vector shift = Vector::Zero(linear);
  model.precision = proper_precision(energies[0], model.precision);
  standardize_linear(shift, model.precision, [&](const Vector& bias, const Vector& precision) {
    LinearExpansion total(linear);
    for (Index node = 0; node < length(energies); ++node) {
      Quadratic energy = energies[node];
      energy.field.tail(linear) += bias;
      total += expand_mixture({energy, precision}, states, tables[node], offsets.weights[node]);
    }
    return total;
  });
  model.hidden_bias.tail(linear) += shift;
}

}  // namespace rbmnet
