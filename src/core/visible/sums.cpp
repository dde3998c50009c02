#include "core/visible/sums.h"

#include <cmath>

#include "core/kernels/elementwise.h"
#include "core/visible/polynomials.h"

namespace rbmnet {
namespace {

constexpr Index kFeatureGrain = 256;

// Calls `on_terms(family, features, terms)` for the features of a range that have weights, as
// Family takes them, and `on_flat(feature)` for each other one.
template <typename OnTerms, typename OnFlat>
void visit_terms(const Machine& machine, Index units, const Indices& features, Range part,
                 OnTerms on_terms, OnFlat on_flat) {
  const Matrix& weights = machine.model.weights;
  Indices used;
  for (Index at = part.begin; at < part.end(); ++at) {
    machine.model.uses(features[at]) ? used.push_back(features[at]) : on_flat(features[at]);
  }
  machine.visible.by_family(used, [&](const Family& family, Range run) {
    const Indices own = slice(used, run.begin, run.size);
    Matrix terms(units + 1, run.size);
    for (Index at = 0; at < run.size; ++at) {
      terms.col(at).head(units) = weights.col(own[at]).head(units);
      terms(units, at) = machine.bias(own[at]);
    }
    on_terms(family, own, terms);
  });
}

// These two visit every state for every feature that has weights.
Matrix energy_by_state(const Machine& machine, const Indices& features, const StateGrid& states,
                       Workers& workers) {
  if (features.empty()) return states.zeros();
  return workers.sum_ranges(
      length(features), kFeatureGrain, states.zeros(), [&](Range part, Matrix& energy) {
        double flat = 0;
        visit_terms(
            machine, states.units(), features, part,
            [&](const Family& family, const Indices&, const Matrix& terms) {
              states.for_each_band([&](Index first, const StateGrid& band) {
                Matrix own = band.zeros();
                family.add_cumulants(terms, band, own);
                energy.middleRows(first, own.rows()) += own;
              });
            },
            [&](Index feature) {
              flat += machine.visible.family(feature).cumulant(machine.bias(feature));
            });
        energy.array() += flat;
      });
}

void add_statistics_by_state(const Machine& machine, const Indices& features,
                             const StateGrid& states, const Matrix& state_weights,
                             Statistics& total, Workers& workers) {
  if (features.empty()) return;
  const double mass = state_weights.sum();
  const Vector first = states.first_moment(state_weights);
  const auto on_flat = [&](Index feature) {
    const double mean = machine.mean(feature, 0);
    total.vh.col(feature).head(states.units()) += mean * first;
    total.v[feature] += mean * mass;
  };
  const auto on_terms = [&](const Family& family, const Indices& own, const Matrix& terms) {
    Matrix sums = Matrix::Zero(terms.rows(), terms.cols());
    states.for_each_band([&](Index row, const StateGrid& band) {
      sums +=
          family.expected_products(terms, band, state_weights.middleRows(row, band.low().cols()));
    });
    for (Index at = 0; at < length(own); ++at) {
      total.vh.col(own[at]).head(states.units()) += sums.col(at).head(states.units());
      total.v[own[at]] += sums(states.units(), at);
    }
  };
  workers.for_ranges(length(features), kFeatureGrain / 2, [&](Range part) {
    visit_terms(machine, states.units(), features, part, on_terms, on_flat);
  });
}

// The coefficients of a Gaussian feature's mean in x = (h, 1): its loadings, and then its bias.
void set_gaussian_terms(const Machine& machine, Index feature, double* __restrict terms) {
  const Index units = machine.model.units();
  const double* weights = machine.model.weights.data() + feature * units;
  const double variance = machine.model.variance[feature];
  for (Index unit = 0; unit < units; ++unit) terms[unit] = variance * weights[unit];
  terms[units] = machine.bias(feature);
}

Vector gaussian_field(const Machine& machine, const Indices& features, const Vector& activity) {
  const VisibleParameters& model = machine.model;
  Vector field = Vector::Zero(activity.size());
  for (const Index feature : features) {
    if (!model.uses(feature)) continue;
    const double mean = machine.mean(feature, model.weights.col(feature).dot(activity));
    for (Index unit = 0; unit < field.size(); ++unit) {
      const double weight = model.weights(unit, feature);
      field[unit] += weight * (mean + model.variance[feature] * weight * (0.5 - activity[unit]));
    }
  }
  return field;
}

Vector non_gaussian_field(const Machine& machine, const Indices& features, const Vector& activity) {
  Vector field = Vector::Zero(activity.size());
  for (Index first = 0; first < length(features); first += kFeatureGrain) {
    const Indices tile = slice(features, first, std::min(kFeatureGrain, length(features) - first));
    const Matrix weights = pick_columns(machine.model.weights, tile);
    Matrix when_off = scale_rows(weights, -activity);
    for (Index at = 0; at < length(tile); ++at) {
      when_off.col(at).array() += machine.theta(tile[at], weights.col(at).dot(activity));
    }
    field += row_sums(machine.visible.cumulants(tile, when_off + weights) -
                      machine.visible.cumulants(tile, when_off));
  }
  return field;
}

}  // namespace

Statistics::Statistics(Index units, Index features)
    : vh(Matrix::Zero(units, features)),
      v(Vector::Zero(features)),
      vv(Vector::Zero(features)),
      h(Vector::Zero(units)) {}

Statistics& Statistics::operator+=(const Statistics& other) {
  vh += other.vh;
  v += other.v;
  vv += other.vv;
  h += other.h;
  return *this;
}

Quadratic gaussian_energy(const Machine& machine, const Indices& features, Workers& workers) {
  const VisibleParameters& model = machine.model;
  Quadratic energy = workers.sum_ranges(
      length(features), kFeatureGrain, Quadratic(model.units()), [&](Range part, Quadratic& sum) {
        const Index units = model.units();
        Matrix weights(units, part.size);
        Matrix terms(units + 1, part.size);
        Vector logs(part.size);
        for (Index at = 0; at < part.size; ++at) {
          const Index feature = features[part.begin + at];
          const double variance = model.variance[feature];
          std::copy_n(model.weights.data() + feature * units, units, weights.data() + at * units);
          set_gaussian_terms(machine, feature, &terms(0, at));
          logs[at] = kTwoPi * variance;
        }
        log_in_place(logs.data(), part.size);
        const Matrix products = times_t(weights, terms);
        sum.constant += logs.sum() / 2;
        sum.field += products.col(units);
        sum.coupling += products.leftCols(units);
      });
  energy.fold_diagonal();
  return energy;
}

void add_gaussian_statistics(const Machine& machine, const Indices& features,
                             const HiddenMoments& moments, Statistics& total, Workers& workers) {
  if (features.empty()) return;
  const VisibleParameters& model = machine.model;
  const Matrix extended = moments.extended();
  workers.for_ranges(length(features), kFeatureGrain, [&](Range part) {
    const Index units = model.units();
    Matrix terms(units + 1, part.size);
    for (Index at = 0; at < part.size; ++at)
      set_gaussian_terms(machine, features[part.begin + at], &terms(0, at));
    const Matrix products = times(extended, terms);
    for (Index at = 0; at < part.size; ++at) {
      const Index feature = features[part.begin + at];
      const double* __restrict own = &products(0, at);
      const double* __restrict loadings = &terms(0, at);
      double* __restrict vh = total.vh.data() + feature * units;
      double squares = 0;
      for (Index unit = 0; unit < units; ++unit) {
        vh[unit] += own[unit];
        squares += loadings[unit] * own[unit];
      }
      // v and vv are of the value less its offset, where `terms` have the bias with it.
      const double bias = model.visible_bias[feature];
      const double shift = own[units] - loadings[units] * moments.mass;
      total.v[feature] += bias * moments.mass + shift;
      total.vv[feature] += (model.variance[feature] + bias * bias) * moments.mass +
                           (2 * bias - loadings[units]) * shift + squares;
    }
  });
}

std::vector<Matrix> non_gaussian_energies(const Machines& machines, const Indices& features,
                                          const StateGrid& states, Workers& workers) {
  const Polynomials polynomials(machines, features, states);
  std::vector<Matrix> tables;
  for (const Machine& machine : machines)
    tables.push_back(energy_by_state(machine, polynomials.features_left(), states, workers));
  polynomials.add_cumulants(tables, workers);
  return tables;
}

void add_non_gaussian_statistics(const Machines& machines, const Indices& features,
                                 const StateGrid& states, const std::vector<Matrix>& state_weights,
                                 Statistics& total, Workers& workers) {
  const Polynomials polynomials(machines, features, states);
  polynomials.add_products(state_weights, total.vh, total.v, workers);
  for (Index node = 0; node < length(machines); ++node) {
    add_statistics_by_state(machines[node], polynomials.features_left(), states,
                            state_weights[node], total, workers);
  }
}

Vector visible_field(const Machine& machine, const Vector& activity) {
  const FeatureSet& features = machine.visible.all;
  return gaussian_field(machine, features.gaussian, activity) +
         non_gaussian_field(machine, features.non_gaussian, activity);
}

}  // namespace rbmnet
