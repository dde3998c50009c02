#include "core/model/mean_field.h"

#include "core/kernels/elementwise.h"

namespace rbmnet {
namespace {

constexpr int kOpeningSweeps = 3;
constexpr int kMostSweeps = 100;
constexpr double kTolerance = 1e-7;

}  // namespace

MeanField::MeanField(const Machine& machine, const FeatureSet& missing, const HiddenLayer& hidden,
                     Workers& workers)
    : machine_(machine),
      missing_(missing),
      hidden_(hidden),
      workers_(workers),
      gaussian_(gaussian_energy(machine, missing.gaussian, workers)),
      gaussian_self_(times(pick_columns(machine.model.weights, missing.gaussian).cwiseAbs2(),
                           pick(machine.model.variance, missing.gaussian))),
      other_weights_(pick_columns(machine.model.weights, missing.non_gaussian)),
      other_transposed_(other_weights_.transpose()),
      other_bias_(machine.biases(missing.non_gaussian)) {}

Vector MeanField::thetas(const Vector& means) const {
  return other_bias_ + times(other_transposed_, means);
}

Vector MeanField::feature_means(const Vector& means) const {
  return machine_.visible.means(missing_.non_gaussian, thetas(means));
}

Vector MeanField::missing_inputs(const Vector& means) const {
  const Vector expected = feature_means(means);
  return gaussian_.field + times(gaussian_.coupling, means) + times(other_weights_, expected) +
         (gaussian_self_.array() * (means.array() - 0.5)).matrix();
}

// Updates the means and returns their inputs. `self_coupling` takes out a unit's pull on itself
// through the missing cells. Independent units go one at a time, which cannot oscillate.
Vector MeanField::sweep(const Vector& observed_inputs, const Vector& self_coupling,
                        Vector& means) const {
  Vector inputs = observed_inputs + missing_inputs(means) +
                  (self_coupling.array() * (0.5 - means.array())).matrix();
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

  // A unit that pulls on itself would keep any first guess, so the opening sweeps forbid that.
  const Vector expected = feature_means(means);
  Vector spread(expected.size());
  for (Index at = 0; at < spread.size(); ++at)
    spread[at] = machine_.visible.family(missing_.non_gaussian[at]).variance(expected[at]);
  const Vector whole_self = gaussian_self_ + times(other_weights_.cwiseAbs2(), spread);
  for (int done = 0; done < kOpeningSweeps; ++done) sweep(observed_inputs, whole_self, means);

  const Vector self = hidden_.is_limited() ? Vector::Zero(hidden_.units) : gaussian_self_;
  Vector inputs;
  for (int done = 0; done < kMostSweeps; ++done) {
    const Vector before = means;
    inputs = sweep(observed_inputs, self, means);
    if ((means - before).cwiseAbs().maxCoeff() < kTolerance) break;
  }

  const Vector unit_variance = means.array() * (1 - means.array());
  const double energy = machine_.visible.cumulants(missing_.non_gaussian, thetas(means)).sum() +
                        gaussian_.constant +
                        means.dot(gaussian_.field + times(gaussian_.coupling, means) / 2) +
                        (self - gaussian_self_).dot(unit_variance) / 2;
  const double bound = hidden_.marginals(inputs, workers_).log_normalizer[0] +
                       means.dot(observed_inputs - inputs) + energy;
  return {inputs, observed_inputs + missing_inputs(means), means, bound};
}

void MeanField::add_statistics(const Vector& means, double weight, Statistics& total) const {
  HiddenMoments moments{weight, weight * means, weight * times_t(means, means)};
  if (!hidden_.is_limited()) moments.second.diagonal() = moments.first;
  add_gaussian_statistics(machine_, missing_.gaussian, moments, total, workers_);

  const Vector expected = feature_means(means);
  for (Index at = 0; at < expected.size(); ++at) {
    total.vh.col(missing_.non_gaussian[at]) += expected[at] * moments.first;
    total.v[missing_.non_gaussian[at]] += expected[at] * weight;
  }
}

}  // namespace rbmnet
