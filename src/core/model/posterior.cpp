#include "core/model/posterior.h"

#include <cmath>
#include <map>
#include <tuple>

#include "core/model/mean_field.h"
#include "core/support/tilting.h"

namespace rbmnet {
namespace {

// One state of one sample costs about as much as this many states of one non-Gaussian feature, and
// the budgets are in those.
constexpr double kSampleCost = 8;
constexpr double kFitBudget = 4e7;
constexpr double kSampleBudget = 0x1p25;
// Beyond this grid, a path takes minutes to score, and mean field milliseconds.
constexpr double kLargestGrid = 0x1p16;
constexpr Index kPosteriorGrain = 64;
constexpr Index kFewestTilted = 4;  // samples, to repay the table that they share
constexpr Index kGroupShares = 4;   // few, since each holds a copy of the statistics
constexpr Index kEnergyGrain = 256;
constexpr Index kTrendGrain = 16;  // features, whose trends share one reading of the design

// The sum of w_i E[v_i] over some features, from their statistics, which it clears.
Vector take_inputs(const Model& model, const Indices& features, Statistics& sums) {
  Vector inputs = Vector::Zero(model.units());
  for (const Index feature : features)
    inputs += std::exchange(sums.v[feature], 0) * model.weights.col(feature);
  return inputs.head(model.binary_units());
}

// The modelled features that have missing cells, in runs of one block that lack the same samples.
std::vector<Indices> missing_runs(const Data& data, const Model& model) {
  std::vector<Indices> runs;
  for (Index feature = 0; feature < data.features(); ++feature) {
    if (model.variance[feature] == 0 || data.missing_rows(feature).empty()) continue;
    if (runs.empty() || !data.are_missing_together(runs.back()[0], feature)) runs.emplace_back();
    runs.back().push_back(feature);
  }
  return runs;
}

HiddenMoments moments_of(const Matrix& means, const Vector& share) {
  return {share.sum(), times(means, share), mean_products(means, share)};
}

}  // namespace

struct Posterior::Patterns {
  std::vector<Group> groups;
  std::optional<StateGrid> states;  // if any group is enumerated
  Indices complete_samples;         // if there are groups
};

struct Posterior::Task {
  const Model& model;
  const Matrix& observed_inputs;
  const Vector& precision;
  const Vector& slope;
  bool predicts;
  bool sums_missing;
  Workers& workers;
  // What each group's missing Gaussian features add to the energy, if that is kept between runs.
  std::vector<std::optional<Quadratic>>* energies = nullptr;
};

struct Posterior::Sums {
  Statistics missing;
  LinearExpansion expansion;

  Sums& operator+=(const Sums& other) {
    missing += other.missing;
    expansion += other.expansion;
    return *this;
  }
};

// The binary units of a group's samples, once the linear ones are integrated out.
struct Posterior::GroupPosterior {
  const Machine& machine;
  const Indices& non_gaussian;  // the missing features
  const Quadratic& gaussian;    // the energy of the other missing features
  Vector share;
  Matrix inputs;
  Inference found;  // its inputs are from those features alone
  Matrix spread;    // the weighted sum of the samples' covariances
};

Posterior::Posterior(const Data& data, const VisibleLayer& visible, const HiddenLayer& hidden,
                     SharedPatterns patterns)
    : data_(data),
      hidden_(hidden),
      visible_(visible),
      patterns_(std::move(patterns)),
      precision_excess_(Vector::Zero(hidden.linear)) {}

Posterior::SharedPatterns Posterior::find_patterns(const Data& data, const VisibleLayer& visible,
                                                   const HiddenLayer& hidden, Purpose purpose,
                                                   const Model& model) {
  const auto found = std::make_shared<Patterns>();
  if (!data.has_missing()) return found;
  using Pattern = std::tuple<Indices, double, Index>;
  std::vector<Pattern> patterns(data.samples(), {{}, 0, kNoStratum});
  const std::vector<Indices> runs = missing_runs(data, model);
  for (Index run = 0; run < length(runs); ++run) {
    const Index feature = runs[run][0];
    for (const int row : data.missing_rows(feature)) {
      auto& [missing, offset, stratum] = patterns[row];
      missing.push_back(run);
      if (visible.offset_gain[feature] != 0) offset = data.offset_of(row);
      if (!visible.family(feature).is_gaussian()) stratum = data.stratum_of(row);
    }
  }
  std::map<Pattern, Indices> members;
  for (Index sample = 0; sample < data.samples(); ++sample) {
    const bool is_complete = std::get<Indices>(patterns[sample]).empty();
    (is_complete ? found->complete_samples : members[std::move(patterns[sample])])
        .push_back(sample);
  }
  double work = 0;
  for (const auto& [pattern, samples] : members) {
    const auto& [missing, offset, stratum] = pattern;
    Group group{{}, offset, stratum, samples, false};
    for (const Index run : missing) {
      for (const Index feature : runs[run]) group.missing.add(visible.family(feature), feature);
    }
    work += static_cast<double>(group.missing.non_gaussian.size()) +
            kSampleCost * static_cast<double>(samples.size());
    found->groups.push_back(std::move(group));
  }
  for (Group& group : found->groups) {
    const double own = static_cast<double>(group.missing.non_gaussian.size()) + kSampleCost;
    const double affordable = purpose == Purpose::kFit ? kFitBudget / work : kSampleBudget / own;
    group.is_enumerated = hidden.enumeration_cost() <= std::min(affordable, kLargestGrid);
    if (group.is_enumerated && !found->states) found->states = hidden.all_states();
  }
  return found;
}

Indices Posterior::approximated_samples() const {
  Indices samples;
  for (const Group& group : patterns_->groups) {
    if (!group.is_enumerated)
      samples.insert(samples.end(), group.samples.begin(), group.samples.end());
  }
  return samples;
}

Matrix Posterior::observed_inputs(const Model& model, Workers& workers, Precision precision) const {
  return shift_rows(data_.project(model.weights, workers, precision), model.hidden_bias);
}

Inference Posterior::predict(const Model& model, const Matrix& observed_inputs,
                             Workers& workers) const {
  return run({model, observed_inputs, model.precision, Vector(), true, false, workers}, nullptr);
}

Inference Posterior::expect(const Model& model, const Matrix& observed_inputs, const Vector& slope,
                            Statistics* missing, Workers& workers) const {
  const Index linear = hidden_.linear;
  const Vector& share = data_.share();
  // Newton's method for the linear units makes several runs. They share the groups' energies,
  // unless those would take more memory than the data.
  std::vector<std::optional<Quadratic>> energies;
  if (linear > 0 && hidden_.units * hidden_.units <= data_.features())
    energies.resize(patterns_->groups.size());
  const auto run_at = [&](const Vector& shift, const Vector& precision,
                          LinearExpansion* expansion) {
    Matrix inputs = observed_inputs;
    inputs.bottomRows(linear) = shift_rows(inputs.bottomRows(linear), shift);
    const bool is_last = expansion == nullptr;
    const Vector tilt = is_last ? slope : Vector();
    return run({model, inputs, precision, tilt, false, is_last && missing != nullptr, workers,
                energies.empty() ? nullptr : &energies},
               is_last ? missing : nullptr, expansion);
  };
  Vector shift = Vector::Zero(linear);
  Vector precision = model.precision + precision_excess_;
  if (patterns_->groups.empty() || linear == 0) {
    const Matrix inputs = observed_inputs.bottomRows(linear);
    shift = -times(inputs, share);
    precision = mapped(mean_squares(shift_rows(inputs, shift), share),
                       [](double spread) { return 0.5 + std::sqrt(0.25 + spread); });
  } else {
    standardize_linear(shift, precision, [&](const Vector& bias, const Vector& trial) {
      LinearExpansion expansion(linear);
      const double value = run_at(bias, trial, &expansion).log_normalizer.dot(share);
      expansion.value += value;
      return expansion;
    });
    precision_excess_ = (precision - model.precision).cwiseMax(0);
  }
  Inference result = run_at(shift, precision, nullptr);
  result.log_normalizer.array() += precision.sum() / 2;
  return result;
}

Inference Posterior::as_if_complete(const Task& task) const {
  const Index linear = hidden_.linear;
  const Vector sd = mapped(task.precision, [](double own) { return 1 / std::sqrt(own); });
  const auto scaled = [&](Matrix values) {
    values.bottomRows(linear) = scale_rows(values.bottomRows(linear), sd);
    return values;
  };
  const Matrix inputs = scaled(task.observed_inputs);
  Marginals marginals = hidden_.marginals(inputs, task.workers);
  Inference result{task.observed_inputs, scaled(std::move(marginals.means)),
                   task.predicts ? scaled(hidden_.mode(inputs)) : Matrix(),
                   marginals.log_normalizer.array() +
                       sum_of(linear, [&](Index at) { return std::log(sd[at]); })};
  if (task.slope.size() > 0) {
    const Index binary = hidden_.binary_units();
    result.means.topRows(binary) -= hidden_.binary().jacobian_product(
        inputs.topRows(binary), repeat(task.slope, inputs.cols()), task.workers);
  }
  return result;
}

Inference Posterior::run(const Task& task, Statistics* missing, LinearExpansion* expansion) const {
  Inference result = as_if_complete(task);
  if (patterns_->groups.empty()) return result;

  const auto add_groups = [&](Range part, Sums& partial) {
    for (Index at = part.begin; at < part.end(); ++at) add_group(at, task, result, partial);
  };
  Sums sums = task.workers.sum_ranges(
      length(patterns_->groups), length(patterns_->groups) / kGroupShares + 1,
      Sums{Statistics(hidden_.units, task.predicts || task.sums_missing ? data_.features() : 0),
           LinearExpansion(hidden_.linear)},
      add_groups);
  if (missing != nullptr) *missing = std::move(sums.missing);
  if (expansion == nullptr) return result;
  *expansion = std::move(sums.expansion);
  expansion->add_gaussians(moments_of(pick_columns(result.means, patterns_->complete_samples),
                                      pick(data_.share(), patterns_->complete_samples)),
                           diagonal_matrix(task.precision.cwiseInverse()));
  return result;
}

void Posterior::add_group(Index number, const Task& task, Inference& result, Sums& sums) const {
  const Group& group = patterns_->groups[number];
  const Machine machine{task.model, visible_, group.offset, group.stratum};
  std::optional<Quadratic> unshared;
  std::optional<Quadratic>& energy = task.energies != nullptr ? (*task.energies)[number] : unshared;
  if (!energy) energy = gaussian_energy(machine, group.missing.gaussian, task.workers);
  const Quadratic& gaussian = *energy;
  const LinearPart part(gaussian, task.precision);
  if (!part.is_proper()) {
    sums.expansion.value = kInfinity;
    return;
  }
  const Index binary = hidden_.binary_units();
  const Index count = length(group.samples);
  const Matrix observed = pick_columns(task.observed_inputs, group.samples);
  const Matrix linear_inputs = observed.bottomRows(hidden_.linear);
  const Matrix shifts = times(part.covariance, linear_inputs);
  const Matrix zeros = Matrix::Zero(binary, count);
  GroupPosterior own{machine,
                     group.missing.non_gaussian,
                     part.binary,
                     pick(data_.share(), group.samples),
                     observed.topRows(binary) + times(part.slopes.transpose(), linear_inputs),
                     {zeros, zeros, zeros, Vector(count)},
                     {}};
  if (binary == 0 && group.missing.non_gaussian.empty()) {  // there is one state
    own.found.log_normalizer.setConstant(part.binary.constant);
  } else {
    group.is_enumerated ? enumerate(task, own, sums.missing) : approximate(task, own, sums.missing);
  }

  const auto of_all_units = [&](const Matrix& of_binary) {
    Matrix values = part.means(of_binary);
    values.bottomRows(hidden_.linear) += shifts;
    return values;
  };
  const Matrix means = of_all_units(own.found.means);
  for (Index at = 0; at < count; ++at) {
    const Index sample = group.samples[at];
    result.means.col(sample) = means.col(at);
    result.log_normalizer[sample] =
        own.found.log_normalizer[at] + sum_of(hidden_.linear, [&](Index j) {
          return linear_inputs(j, at) * (part.intercepts[j] + shifts(j, at) / 2);
        });
  }
  if (task.predicts) {
    const Matrix modes = of_all_units(own.found.modes);
    Matrix links = times(gaussian.coupling + diagonal_matrix(gaussian.folded), means) + observed;
    links = shift_rows(std::move(links), gaussian.field - gaussian.folded / 2);
    links.topRows(binary) += own.found.inputs;
    for (Index at = 0; at < count; ++at) {
      result.modes.col(group.samples[at]) = modes.col(at);
      result.inputs.col(group.samples[at]) = links.col(at);
    }
    return;
  }
  HiddenMoments moments = moments_of(means, own.share);
  const Matrix spread = part.spread(own.spread, moments.mass);
  sums.expansion.add_gaussians(moments, spread / (moments.mass + kTiny));
  if (!task.sums_missing) return;
  moments.second += spread;
  add_gaussian_statistics(machine, group.missing.gaussian, moments, sums.missing, task.workers);
}

void Posterior::enumerate(const Task& task, GroupPosterior& own, Statistics& sums) const {
  const StateGrid& states = *patterns_->states;
  const Matrix shared = non_gaussian_energy(own.machine, own.non_gaussian, states, task.workers) +
                        states.table(own.gaussian) + states.log_weights();
  Inference& found = own.found;
  const auto add_statistics = [&](const Matrix& weights) {
    if (own.non_gaussian.empty()) return;
    add_non_gaussian_statistics({own.machine}, own.non_gaussian, states, {weights}, sums,
                                task.workers);
  };
  const auto add_sample = [&](Index at, Matrix& pooled) {
    Matrix chances = shared + states.table(Vector(own.inputs.col(at)));
    found.log_normalizer[at] = normalize_log_weights(chances);
    task.workers.poll();
    if (task.slope.size() > 0) {
      const Matrix tilt = states.table(task.slope);
      const double mean = chances.cwiseProduct(tilt).sum();
      for (Index state = 0; state < chances.size(); ++state)
        chances(state) *= 1 + mean - tilt(state);
    }
    found.means.col(at) = states.first_moment(chances);
    pooled += own.share[at] * chances;
    if (!task.predicts) return;
    Index row = 0;
    Index column = 0;
    chances.maxCoeff(&row, &column);
    found.modes.col(at) = states.state(row + column * chances.rows());
    add_statistics(chances);
    found.inputs.col(at) = take_inputs(task.model, own.non_gaussian, sums);
  };
  // Predictions share `sums`, so they stay on one thread.
  const Index count = own.share.size();
  std::optional<Tilting> tilting;
  if (!task.predicts && task.slope.size() == 0 && count >= kFewestTilted)
    tilting.emplace(states, shared, own.inputs);
  const auto add_samples = [&](Range part, Matrix& partial) {
    Indices near;
    for (Index at = part.begin; at < part.end(); ++at)
      tilting && tilting->reaches(at) ? near.push_back(at) : add_sample(at, partial);
    if (!near.empty()) tilting->add(near, own.share, found.means, found.log_normalizer, partial);
  };
  const Matrix pooled = task.workers.sum_ranges(count, task.predicts ? count : kPosteriorGrain,
                                                states.zeros(), add_samples);
  if (task.predicts) return;
  own.spread = states.moments(pooled).second - moments_of(found.means, own.share).second;
  if (task.sums_missing) add_statistics(pooled);
}

void Posterior::approximate(const Task& task, GroupPosterior& own, Statistics& sums) const {
  const HiddenLayer& hidden = hidden_.binary();
  const MeanField field(own.machine, own.gaussian, own.non_gaussian, hidden, task.workers);
  Vector variances = Vector::Zero(hidden.units);
  for (Index at = 0; at < own.share.size(); ++at) {
    const MeanField::Solution solution = field.solve(own.inputs.col(at));
    own.found.means.col(at) = solution.means;
    task.workers.poll();
    own.found.log_normalizer[at] = solution.bound;
    if (!hidden.is_limited())
      variances += own.share[at] * hidden.variances(solution.means).matrix();
    if (task.slope.size() > 0)
      own.found.means.col(at) -= hidden.jacobian_product(solution.inputs, task.slope, task.workers);
    if (task.sums_missing) field.add_statistics(solution.means, own.share[at], sums);
    if (!task.predicts) continue;
    own.found.modes.col(at) = hidden.mode(solution.inputs);
    field.add_statistics(solution.means, 1, sums);
    own.found.inputs.col(at) = take_inputs(task.model, own.non_gaussian, sums);
  }
  own.spread = diagonal_matrix(variances);
}

Vector observed_energy(const Model& model, const Data& data, const VisibleLayer& visible,
                       Workers& workers) {
  const Vector offsets = data.has_offset() ? data.offset() : Vector::Zero(data.samples());
  // `trend` is the feature's, for each sample, or empty.
  const auto add_feature = [&](Index feature, const Vector& trend, Vector& total) {
    const double bias = model.visible_bias[feature];
    const double gain = visible.offset_gain[feature];
    if (!visible.family(feature).is_gaussian()) {
      const StoredColumn cells = data.stored(feature);
      for (Index at = 0; at < cells.size; ++at) {
        const Index row = cells.row(at);
        const Machine machine{model, visible, offsets[row], data.stratum_of(row)};
        total[row] += cells.value(at) * machine.bias(feature) +
                      visible.family(feature).log_base(cells.value(at));
      }
      return;
    }
    if (model.variance[feature] == 0) return;
    const StoredColumn cells = data.stored(feature);
    const double precision = 1 / (2 * model.variance[feature]);
    const auto add = [&](const double* values, double center, double factor) {
      if (!data.has_offset() && data.missing_rows(feature).empty()) {
        const Eigen::Map<const Eigen::ArrayXd> x(values, data.samples());
        total.array() -= ((x - center) * factor - bias).square() * precision;
        return;
      }
      for (Index row = 0; row < data.samples(); ++row) {
        const double z = (values[row] - center) * factor;
        total[row] -= std::isnan(z) ? 0 : square(z - gain * offsets[row] - bias) * precision;
      }
    };
    if (cells.rows != nullptr || cells.size < data.samples())
      return add(data.column(feature).data(), 0, 1);
    Vector residuals;
    if (trend.size() > 0) residuals = Eigen::Map<const Vector>(cells.values, cells.size) - trend;
    add(trend.size() > 0 ? residuals.data() : cells.values, data.center()[feature],
        1 / data.scale()[feature]);
  };
  const Vector zero = Vector::Zero(data.samples());
  return workers.sum_ranges(data.features(), kEnergyGrain, zero, [&](Range part, Vector& total) {
    const Covariates& covariates = data.covariates();
    for (Index first = part.begin; first < part.end(); first += kTrendGrain) {
      const Range some{first, std::min(kTrendGrain, part.end() - first)};
      const Matrix trends = covariates.has_trend(some)
                                ? covariates.trend_of(some, covariates.design)
                                : Matrix(some.size, 0);
      for (Index at = 0; at < some.size; ++at)
        add_feature(first + at, trends.row(at).transpose(), total);
    }
  });
}

}  // namespace rbmnet
