#include "core/model/mean_field.h"

#include "core/kernels/elementwise.h"

namespace rbmnet {
namespace {

constexpr int kOpeningSweeps = 3;
constexpr int kMostSweeps = 100;
constexpr double kTolerance = 1e-7;

}  // namespace

MeanField::MeanField(const Machine& machine, const Quadratic& gaussian, const Indices& others,
                     const HiddenLayer& hidden, Workers& workers)
    : machine_(machine),
      others_(others),
      hidden_(hidden),
      workers_(workers),
      gaussian_(gaussian),
      other_weights_(pick_columns(machine.model.weights.topRows(hidden.units), others)),
      other_transposed_(other_weights_.transpose()),
      other_bias_(machine.biases(others)) {}

Vector MeanField::thetas(const Vector& means) const {
  return other_bias_ + times(other_transposed_, means);
}

Vector MeanField::feature_means(const Vector& means) const {
  return machine_.visible.means(others_, thetas(means));
}

Vector MeanField::missing_inputs(const Vector& means) const {
  Vector inputs = times(gaussian_.coupling, means) + times(other_weights_, feature_means(means));
  for (Index unit = 0; unit < means.size(); ++unit)
    inputs[unit] += gaussian_.field[unit] + gaussian_.folded[unit] * (means[unit] - 0.5);
  return inputs;
}

// Updates the means and returns their inputs. `self_coupling` takes out a unit's input to itself
// through the missing cells. Independent units go one at a time, which cannot oscillate.
Vector MeanField::sweep(const Vector& observed_inputs, const Vector& self_coupling,
                        Vector& means) const {
  Vector inputs = missing_inputs(means);
  for (Index unit = 0; unit < means.size(); ++unit)
    inputs[unit] += observed_inputs[unit] + self_coupling[unit] * (0.5 - means[unit]);
  if (hidden_.is_limited()) {
    means = hidden_.marginals(inputs, workers_).means;
    return inputs;
  }
  Vector running = inputs;
  for (Index unit = 0; unit < hidden_.units; ++unit) {
    inputs[unit] = running[unit];
    const double updated = sigmoid(inputs[unit]);
    running += gaussian_.coupling.col(unit) * (updated - means[unit]);
    means[unit] = updated;
  }
  return inputs;
}

MeanField::Solution MeanField::solve(const Vector& observed_inputs) const {
  Vector means = Vector::Constant(hidden_.units, hidden_.even_activity());

  // A unit that feeds back on itself would keep any first guess, so the opening sweeps forbid that.
  const Vector expected = feature_means(means);
  Vector spread(expected.size());
  for (Index at = 0; at < spread.size(); ++at)
    spread[at] = machine_.visible.family(others_[at]).variance(expected[at]);
  const Vector whole_self = gaussian_.folded + times(other_weights_.cwiseAbs2(), spread);
  for (int done = 0; done < kOpeningSweeps; ++done) sweep(observed_inputs, whole_self, means);

  const Vector self = hidden_.is_limited() ? Vector::Zero(hidden_.units) : gaussian_.folded;
  Vector inputs;
  for (int done = 0; done < kMostSweeps; ++done) {
    const Vector before = means;
    inputs = sweep(observed_inputs, self, means);
    if ((means - before).cwiseAbs().maxCoeff() < kTolerance) break;
  }

  const Vector coupled = times(gaussian_.coupling, means);
  const double energy =
      machine_.visible.cumulants(others_, thetas(means)).sum() + gaussian_.constant +
      sum_of(means.size(), [&](Index j) {
        return means[j] * (gaussian_.field[j] +
                           (coupled[j] + (self[j] - gaussian_.folded[j]) * (1 - means[j])) / 2);
      });
  const double bound = hidden_.marginals(inputs, workers_).log_normalizer[0] +
                       means.dot(observed_inputs - inputs) + energy;
  return {inputs, means, bound};
}

void MeanField::add_statistics(const Vector& means, double weight, Statistics& total) const {
  const Vector expected = feature_means(means);
  for (Index at = 0; at < expected.size(); ++at) {
    total.vh.col(others_[at]).head(hidden_.units) += expected[at] * weight * means;
    total.v[others_[at]] += expected[at] * weight;
  }
}

}  // namespace rbmnet
