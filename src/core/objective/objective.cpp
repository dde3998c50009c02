#include "core/objective/objective.h"

#include "core/model/calibration.h"
#include "core/model/marginal.h"
#include "core/objective/hidden_biases.h"

namespace rbmnet {
namespace {

// The weight of the surrogate's proximal term. The variance of log p(h) is also the curvature of
// log Z, so a step moves the couplings 1 / (1 + 2) of the way, and averages over several samples.
constexpr double kProximalWeight = 2;
// That variance is under p(h) to this power, which spreads it over nearly all the likely states.
constexpr double kProximalTempering = 0.25;

}  // namespace

Objective::Objective(const Problem& problem, Workers& workers)
    : problem_(problem), posterior_(problem.posterior()), workers_(workers) {}

Statistics Objective::imputed(const Matrix& activations, const Model& model) const {
  const Data& data = problem_.data;
  if (!data.has_missing()) return {};
  Statistics total(activations.rows(), data.features());
  for (Index i = 0; i < data.features(); ++i) {
    const bool is_gaussian = visible().family(i).is_gaussian();
    for (const int row : data.missing_rows(i)) {
      const double share = data.share()[row];
      const double mean =
          problem_.at_sample(model, row).mean(i, model.weights.col(i).dot(activations.col(row)));
      const double value =
          mean - (is_gaussian ? visible().offset_gain[i] * data.offset_of(row) : 0);
      total.vh.col(i) += share * mean * activations.col(row);
      total.v[i] += share * value;
      total.vv[i] += share * (square(value) + model.variance[i]);
    }
  }
  return total;
}

Objective Objective::complete_data(const Matrix& activations, const Model& origin) const {
  const Matrix weighted = scale_columns(activations, problem_.data.share());
  Statistics total;
  total.vh = problem_.data.correlate(weighted, workers_, Precision::kSingle);
  total.v = problem_.observed.v;
  total.vv = problem_.observed.vv;
  total.h = row_sums(weighted);
  if (problem_.data.has_missing()) total += imputed(activations, origin);
  Objective result = *this;
  result.fixed_ = {std::move(total), activations, 0};
  return result;
}

Objective Objective::em_surrogate(const Matrix& activations, const Model& origin,
                                  const StateGrid& states) const {
  const bool fixes_posterior =
      !problem_.data.has_missing() && !problem_.sparsity && problem_.hidden->linear == 0;
  Objective result = fixes_posterior ? complete_data(activations, origin) : *this;
  auto& [tables, weights] = result.proximal_.emplace(Proximal{energies(origin, states), {}});
  for (const Matrix& table : tables)
    normalize_log_weights(weights.emplace_back(kProximalTempering * table));
  return result;
}

Matrix Objective::project(const Matrix& weights, const DataProducts* reference) const {
  const Data& data = problem_.data;
  if (reference == nullptr) return data.project(weights, workers_);
  if (reference->weights.size() == 0) return data.project(weights, workers_, Precision::kSingle);
  return reference->inputs +
         data.project(weights - reference->weights, workers_, Precision::kSingle);
}

void Objective::add_correlation(const Matrix& weighted, const DataProducts* reference,
                                Matrix& total) const {
  const Data& data = problem_.data;
  if (reference == nullptr)
    return data.add_correlation(weighted, workers_, Precision::kDouble, total);
  if (reference->weights.size() == 0)
    return data.add_correlation(weighted, workers_, Precision::kSingle, total);
  total += reference->correlations;
  data.add_correlation(weighted - reference->activations, workers_, Precision::kSingle, total);
}

void Objective::move_products(const Model& model, const Matrix& activations,
                              DataProducts& reference) const {
  if (fixed_) return;
  Matrix weighted = scale_columns(activations, problem_.data.share());
  Matrix correlations = Matrix::Zero(model.units(), model.features());
  add_correlation(weighted, &reference, correlations);
  reference = {model.weights, project(model.weights, &reference), std::move(weighted),
               std::move(correlations)};
}

DataSide Objective::data_side(const Model& model, const Matrix& inputs,
                              const DataProducts* reference) const {
  const Data& data = problem_.data;
  const Vector& share = data.share();
  if (fixed_) {
    const Statistics& observed = fixed_->statistics;
    return {observed, fixed_->activations,
            -observed.vh.cwiseProduct(model.weights).sum() - observed.h.dot(model.hidden_bias)};
  }
  DataSide side{{}, {}, 0};
  Vector slope;
  if (problem_.sparsity) {
    const Vector activity =
        times(posterior_.expect(model, inputs, slope, nullptr, workers_).means, share)
            .topRows(model.binary_units());
    side.value = problem_.sparsity->value(activity);
    slope = problem_.sparsity->slope(activity);
  }
  Inference inference = posterior_.expect(model, inputs, slope, &side.statistics, workers_);
  side.value -= inference.log_normalizer.dot(share);
  side.activations = std::move(inference.means);
  Statistics& total = side.statistics;
  if (total.v.size() == 0) total = Statistics(model.units(), model.features());
  const Matrix weighted = scale_columns(side.activations, share);
  add_correlation(weighted, reference, total.vh);
  total.v += problem_.observed.v;
  total.vv += problem_.observed.vv;
  total.h = row_sums(weighted);
  return side;
}

std::vector<Matrix> Objective::energies(const Model& model, const StateGrid& states) const {
  const Machines machines = problem_.at_nodes(model);
  std::vector<Matrix> result =
      non_gaussian_energies(machines, visible().all.non_gaussian, states, workers_);
  for (Index node = 0; node < length(machines); ++node) {
    const LinearPart part(quadratic_energy(model, machines[node], workers_), model.precision);
    result[node] += states.table(part.binary) + states.log_weights();
  }
  return result;
}

ModelSide Objective::model_side(const Model& model, const StateGrid& states,
                                std::vector<Matrix> energies) const {
  const Quadrature& offsets = problem_.offsets;
  Statistics statistics(model.units(), model.features());
  Matrix node_sums(model.units(), offsets.nodes.size());
  HiddenMoments pooled{1, Vector::Zero(model.units()), Matrix::Zero(model.units(), model.units())};
  double log_partition = model.precision.sum() / 2;
  const Machines machines = problem_.at_nodes(model);
  std::vector<Matrix> state_weights = energies;
  for (Index node = 0; node < offsets.nodes.size(); ++node) {
    const Machine& machine = machines[node];
    Matrix& probabilities = state_weights[node];
    Matrix proximal_slopes;
    if (proximal_) {
      const Matrix& weights = proximal_->weights[node];
      Matrix change = energy_change(probabilities, proximal_->energies[node]);
      change.array() -= change.cwiseProduct(weights).sum();
      proximal_slopes = kProximalWeight * change.cwiseProduct(weights);
      log_partition += offsets.weights[node] * proximal_slopes.cwiseProduct(change).sum() / 2;
    }
    const double log_sum = normalize_log_weights(probabilities);
    log_partition += offsets.weights[node] * log_sum;
    energies[node].array() -= log_sum;
    if (proximal_) probabilities += proximal_slopes;
    probabilities *= offsets.weights[node];
    HiddenMoments moments = states.moments(probabilities);
    if (model.linear_units() > 0) {
      moments =
          LinearPart(quadratic_energy(model, machine, workers_), model.precision).moments(moments);
    }
    add_gaussian_statistics(machine, visible().all.gaussian, moments, statistics, workers_);
    node_sums.col(node) = moments.first;
    pooled.first += moments.first;
    pooled.second += moments.second;
  }
  add_non_gaussian_statistics(machines, visible().all.non_gaussian, states, state_weights,
                              statistics, workers_);
  statistics.h = pooled.first;
  return {std::move(statistics), std::move(pooled), node_sums, log_partition, std::move(energies)};
}

// Minus the mean of sum_i B_i over the cells that the sums cover, and the biases' prior.
double Objective::visible_loss(const Model& model, const ObservedSums& observed) const {
  double loss = 0;
  for (const Index i : visible().all.gaussian) {
    const double bias = model.visible_bias[i];
    const double squares = observed.vv[i] - bias * (2 * observed.v[i] - bias * observed.mass[i]);
    loss += squares / (2 * model.variance[i]);
  }
  for (const Index i : visible().all.non_gaussian) loss -= model.visible_bias[i] * observed.v[i];
  return loss + problem_.prior_loss(model);
}

// Without weights the layers are independent, so one state stands for all.
double Objective::null_value() const {
  if (null_value_) return *null_value_;
  const Model& null = problem_.null_model;
  const Vector inputs = null.hidden_bias.head(null.binary_units());
  const Vector log_weight = problem_.hidden->binary().marginals(inputs, workers_).log_normalizer;
  return null_value_.emplace(value(null, StateGrid::listing(0 * inputs, log_weight)));
}

void Objective::calibrate(Model& model, const StateGrid& states) const {
  rbmnet::calibrate(model, visible(), problem_.offsets, states, workers_);
}

void Objective::fit_hidden_biases(Model& model, const StateGrid& states) const {
  model.hidden_bias +=
      best_bias_shift(problem_, posterior_.observed_inputs(model, workers_, Precision::kSingle),
                      states, energies(model, states), workers_);
}

double Objective::value(const Model& model, const StateGrid& states, Matrix inputs) const {
  const Vector& share = problem_.data.share();
  if (inputs.size() == 0) inputs = posterior_.observed_inputs(model, workers_, Precision::kSingle);
  const Inference inference = posterior_.expect(model, inputs, {}, nullptr, workers_);
  double total = visible_loss(model, problem_.observed) - inference.log_normalizer.dot(share) +
                 model.precision.sum() / 2;
  if (problem_.sparsity)
    total += problem_.sparsity->value(times(inference.means.topRows(states.units()), share));
  std::vector<Matrix> tables = energies(model, states);
  for (Index node = 0; node < length(tables); ++node) {
    total += problem_.offsets.weights[node] * normalize_log_weights(tables[node]);
  }
  return total;
}

Evaluation Objective::evaluate(Model& model, const StateGrid& states, const DataProducts* reference,
                               std::vector<Matrix> tables) const {
  const Data& data = problem_.data;
  calibrate(model, states);
  Matrix inputs = fixed_ ? Matrix(model.units(), 0) : project(model.weights, reference);
  inputs = shift_rows(std::move(inputs), model.hidden_bias);
  if (tables.empty()) tables = energies(model, states);
  if (problem_.sparsity && !fixed_ && !proximal_ && !data.has_missing() &&
      model.linear_units() == 0) {
    const Vector shift = best_bias_shift(problem_, inputs, states, tables, workers_);
    model.hidden_bias += shift;
    inputs = shift_rows(std::move(inputs), shift);
    for (Matrix& table : tables) table += states.table(shift);
  }
  Evaluation result{
      0, {}, data_side(model, inputs, reference), model_side(model, states, std::move(tables))};
  const Statistics& observed = result.data.statistics;
  const Statistics& expected = result.model.statistics;
  Model& gradient = result.gradient;
  gradient = {{expected.vh - observed.vh, (expected.v - observed.v).cwiseQuotient(model.variance),
               Vector::Zero(model.features())},
              expected.h - observed.h};
  gradient.hidden_bias.tail(model.linear_units()).setZero();
  const ObservedSums completed =
      fixed_ ? ObservedSums{Vector::Ones(model.features()), observed.v, observed.vv}
             : ObservedSums{};
  result.value = result.data.value + result.model.log_partition +
                 visible_loss(model, fixed_ ? completed : problem_.observed);

  for (const Index i : visible().all.gaussian) {
    gradient.variance[i] = (expected.vv[i] - observed.vv[i]) / (2 * model.variance[i]) -
                           model.visible_bias[i] * gradient.visible_bias[i];
  }
  gradient.visible_bias += problem_.prior_slopes(model);
  return result;
}

}  // namespace rbmnet
