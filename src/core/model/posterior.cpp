#include "core/model/posterior.h"

#include <cmath>
#include <map>
#include <tuple>

#include "core/model/mean_field.h"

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
constexpr Index kGroupShares = 4;  // few, since each holds a copy of the statistics
constexpr Index kEnergyGrain = 256;

// The sum of w_i E[v_i] over missing features, from their statistics, which it clears.
Vector take_missing_inputs(const Machine& machine, const FeatureSet& missing, Statistics& sums) {
  Vector inputs = Vector::Zero(machine.model.units());
  for (const Index feature : missing.gaussian) {
    sums.v[feature] += machine.offset * machine.visible.offset_gain[feature];
  }
  for (const Indices* features : {&missing.gaussian, &missing.non_gaussian}) {
    for (const Index feature : *features) {
      inputs += std::exchange(sums.v[feature], 0) * machine.model.weights.col(feature);
    }
  }
  return inputs;
}

}  // namespace

struct Posterior::Task {
  const Model& model;
  const Matrix& observed_inputs;
  const Vector& slope;
  bool predicts;
  bool sums_missing;
  Workers& workers;
};

Posterior::Posterior(const Data& data, const VisibleLayer& visible, const HiddenLayer& hidden,
                     Purpose purpose, const Model& model)
    : data_(data), hidden_(hidden), visible_(visible) {
  if (!data.has_missing()) return;
  using Pattern = std::tuple<Indices, double, Index>;
  std::vector<Pattern> patterns(data.samples(), {{}, 0, kNoStratum});
  for (Index feature = 0; feature < data.features(); ++feature) {
    if (model.variance[feature] == 0) continue;
    for (const int row : data.missing_rows(feature)) {
      auto& [missing, offset, stratum] = patterns[row];
      missing.push_back(feature);
      if (visible_.offset_gain[feature] != 0) offset = data.offset_of(row);
      if (!visible_.family(feature).is_gaussian()) stratum = data.stratum_of(row);
    }
  }
  std::map<Pattern, Indices> members;
  for (Index sample = 0; sample < data.samples(); ++sample) {
    if (!std::get<Indices>(patterns[sample]).empty())
      members[std::move(patterns[sample])].push_back(sample);
  }
  double work = 0;
  for (const auto& [pattern, samples] : members) {
    const auto& [missing, offset, stratum] = pattern;
    Group group{{}, offset, stratum, samples, false};
    for (const Index feature : missing) group.missing.add(visible_.family(feature), feature);
    work += static_cast<double>(group.missing.non_gaussian.size()) +
            kSampleCost * static_cast<double>(samples.size());
    groups_.push_back(std::move(group));
  }
  for (Group& group : groups_) {
    const double own = static_cast<double>(group.missing.non_gaussian.size()) + kSampleCost;
    const double affordable = purpose == Purpose::kFit ? kFitBudget / work : kSampleBudget / own;
    group.is_enumerated = hidden.enumeration_cost() <= std::min(affordable, kLargestGrid);
    if (group.is_enumerated && !states_) states_ = hidden.all_states();
  }
}

Indices Posterior::approximated_samples() const {
  Indices samples;
  for (const Group& group : groups_) {
    if (!group.is_enumerated)
      samples.insert(samples.end(), group.samples.begin(), group.samples.end());
  }
  return samples;
}

Matrix Posterior::observed_inputs(const Model& model, Workers& workers, Precision precision) const {
  return data_.project(model.weights, workers, precision).colwise() + model.hidden_bias;
}

Inference Posterior::predict(const Model& model, const Matrix& observed_inputs,
                             Workers& workers) const {
  return run({model, observed_inputs, Vector(), true, false, workers}, nullptr);
}

Inference Posterior::expect(const Model& model, const Matrix& observed_inputs, const Vector& slope,
                            Statistics* missing, Workers& workers) const {
  return run({model, observed_inputs, slope, false, missing != nullptr, workers}, missing);
}

Inference Posterior::run(const Task& task, Statistics* missing) const {
  const Matrix& inputs = task.observed_inputs;
  Marginals marginals = hidden_.marginals(inputs, task.workers);
  Inference result{inputs, std::move(marginals.means),
                   task.predicts ? hidden_.mode(inputs) : Matrix(),
                   std::move(marginals.log_normalizer)};
  if (task.slope.size() > 0) {
    result.means -=
        hidden_.jacobian_product(inputs, task.slope.replicate(1, inputs.cols()), task.workers);
  }
  if (groups_.empty()) return result;

  const auto add_groups = [&](Range part, Statistics& partial) {
    for (Index at = part.begin; at < part.end(); ++at) {
      const Group& group = groups_[at];
      group.is_enumerated ? enumerate(group, task, result, partial)
                          : approximate(group, task, result, partial);
    }
  };
  Statistics sums =
      task.workers.sum_ranges(length(groups_), length(groups_) / kGroupShares + 1,
                              Statistics(hidden_.units, data_.features()), add_groups);
  if (missing != nullptr) *missing = std::move(sums);
  return result;
}

void Posterior::enumerate(const Group& group, const Task& task, Inference& result,
                          Statistics& sums) const {
  const StateGrid& states = *states_;
  const Machine machine{task.model, visible_, group.offset, group.stratum};
  const Matrix shared =
      visible_energy(machine, group.missing, states, task.workers) + states.log_weights();
  const auto add_sample = [&](Index sample, Matrix& pooled) {
    Matrix chances = shared + states.table(Vector(task.observed_inputs.col(sample)));
    result.log_normalizer[sample] = normalize_log_weights(chances);
    task.workers.poll();
    if (task.slope.size() > 0) {
      const Matrix tilt = states.table(task.slope);
      chances.array() *= 1 + chances.cwiseProduct(tilt).sum() - tilt.array();
    }
    result.means.col(sample) = states.first_moment(chances);
    pooled += data_.share()[sample] * chances;
    if (!task.predicts) return;
    Index row = 0;
    Index column = 0;
    chances.maxCoeff(&row, &column);
    result.modes.col(sample) = states.state(row + column * chances.rows());
    add_visible_statistics(machine, group.missing, states, chances, sums, task.workers);
    result.inputs.col(sample) += take_missing_inputs(machine, group.missing, sums);
  };
  // Predictions share `sums`, so they stay on one thread.
  const Index count = length(group.samples);
  const auto add_samples = [&](Range part, Matrix& partial) {
    for (Index at = part.begin; at < part.end(); ++at) add_sample(group.samples[at], partial);
  };
  const Matrix pooled = task.workers.sum_ranges(count, task.predicts ? count : kPosteriorGrain,
                                                states.zeros(), add_samples);
  if (task.sums_missing) {
    add_visible_statistics(machine, group.missing, states, pooled, sums, task.workers);
  }
}

void Posterior::approximate(const Group& group, const Task& task, Inference& result,
                            Statistics& sums) const {
  const MeanField field({task.model, visible_, group.offset, group.stratum}, group.missing, hidden_,
                        task.workers);
  for (const Index sample : group.samples) {
    const MeanField::Solution solution = field.solve(task.observed_inputs.col(sample));
    result.inputs.col(sample) = solution.link;
    result.means.col(sample) = solution.means;
    task.workers.poll();
    result.log_normalizer[sample] = solution.bound;
    if (task.slope.size() > 0) {
      result.means.col(sample) -=
          hidden_.jacobian_product(solution.inputs, task.slope, task.workers);
    }
    if (task.predicts) result.modes.col(sample) = hidden_.mode(solution.inputs);
    if (task.sums_missing) field.add_statistics(solution.means, data_.share()[sample], sums);
  }
}

Vector observed_energy(const Model& model, const Data& data, const VisibleLayer& visible,
                       Workers& workers) {
  const Vector offsets = data.has_offset() ? data.offset() : Vector::Zero(data.samples());
  const auto add_feature = [&](Index feature, Vector& total) {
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
    const auto add = [&](const auto& z) {
      const auto loss = (z - gain * offsets.array() - bias).square() * precision;
      if (data.missing_rows(feature).empty()) {
        total.array() -= loss;
      } else {
        total.array() -= z.isNaN().select(0, loss);
      }
    };
    if (cells.rows != nullptr || cells.size < data.samples() ||
        data.covariates().has_trend(feature))
      return add(data.column(feature).array());
    add((Eigen::Map<const Eigen::ArrayXd>(cells.values, cells.size) - data.center()[feature]) *
        (1 / data.scale()[feature]));
  };
  const Vector zero = Vector::Zero(data.samples());
  return workers.sum_ranges(data.features(), kEnergyGrain, zero, [&](Range part, Vector& total) {
    for (Index feature = part.begin; feature < part.end(); ++feature) add_feature(feature, total);
  });
}

}  // namespace rbmnet
