#include "core/ml/objective.h"

#include "core/kernels/elementwise.h"

namespace rbmnet {
namespace {

// States times binomial features, for the samples with missing cells, at each iteration.
constexpr double kMissingBudget = 4e7;

// The weight of each node in the polynomial through the nodes, at each sample's offset.
Matrix node_weights(const Problem& problem) {
  const Vector& nodes = problem.offsets.nodes;
  Matrix weights = Matrix::Ones(problem.data.samples(), nodes.size());
  for (Index node = 0; node < nodes.size(); ++node) {
    for (Index other = 0; other < nodes.size(); ++other) {
      if (other == node) continue;
      weights.col(node).array() *=
          (problem.data.offset().array() - nodes[other]) / (nodes[node] - nodes[other]);
    }
  }
  return weights;
}

}  // namespace

Objective::Objective(const Problem& problem, Workers& workers)
    : problem_(problem),
      posterior_(problem.data, problem.hidden, kMissingBudget, problem.null_model),
      workers_(workers) {}

void Objective::add_observed(const Matrix& codes, Statistics& total) const {
  const Matrix weighted = codes * problem_.data.share().asDiagonal();
  Matrix vh = problem_.data.correlate(weighted, workers_);
  const bool is_empty = total.v.size() == 0;
  total.vh = is_empty ? std::move(vh) : total.vh + vh;
  total.v = is_empty ? problem_.observed.v : total.v + problem_.observed.v;
  total.vv = is_empty ? problem_.observed.vv : total.vv + problem_.observed.vv;
  total.h = weighted.rowwise().sum();
}

Statistics Objective::statistics_of(const Matrix& codes) const {
  Statistics total;
  add_observed(codes, total);
  const Data& data = problem_.data;
  for (Index feature = 0; data.has_missing() && feature < data.features(); ++feature) {
    const double mean = problem_.null_mean[feature];
    for (const int row : data.missing_rows(feature)) {
      const double share = data.share()[row];
      total.vh.col(feature) += share * mean * codes.col(row);
      total.v[feature] += share * mean;
      total.vv[feature] += share * (mean * mean + problem_.null_variance[feature]);
    }
  }
  return total;
}

DataSide Objective::data_side(const Model& model) const {
  const Vector& share = problem_.data.share();
  const Matrix inputs = posterior_.observed_inputs(model, workers_);
  DataSide side{{}, {}, 0};
  Vector slope;
  if (problem_.sparsity.is_on()) {
    const Vector activity =
        times(posterior_.expect(model, inputs, slope, nullptr, workers_).means, share);
    side.value = problem_.sparsity.value(activity);
    slope = problem_.sparsity.slope(activity);
  }
  Inference inference = posterior_.expect(model, inputs, slope, &side.statistics, workers_);
  side.value -= inference.log_normalizer.dot(share);
  side.codes = std::move(inference.means);
  add_observed(side.codes, side.statistics);
  return side;
}

ModelSide Objective::model_side(const Model& model, const StateGrid& states) const {
  const Quadrature& offsets = problem_.offsets;
  Statistics statistics(model.units(), model.features());
  Matrix node_sums(model.units(), offsets.nodes.size());
  Matrix pooled = states.zeros();
  double log_partition = 0;
  for (Index node = 0; node < offsets.nodes.size(); ++node) {
    const Machine machine{model, visible(), offsets.nodes[node]};
    Matrix chances = hidden_energy(machine, states, workers_);
    log_partition += offsets.weights[node] * normalize_log_weights(chances);
    chances *= offsets.weights[node];
    add_visible_statistics(machine, visible().all, states, chances, statistics, workers_);
    node_sums.col(node) = states.first_moment(chances);
    pooled += chances;
  }
  statistics.h = node_sums.rowwise().sum();
  return {std::move(statistics), states.moments(pooled), node_sums, log_partition};
}

Evaluation Objective::evaluate(const Model& model, const StateGrid& states) const {
  Evaluation result{0, {}, data_side(model), model_side(model, states)};
  const Statistics& seen = result.data.statistics;
  const Statistics& expected = result.model.statistics;
  const ObservedSums& observed = problem_.observed;
  Model& gradient = result.gradient;
  gradient = {expected.vh - seen.vh, expected.h - seen.h,
              (expected.v - seen.v).cwiseQuotient(model.variance), Vector::Zero(model.features())};
  result.value = result.data.value + result.model.log_partition;

  for (const Index i : visible().all.gaussian) {
    const double bias = model.visible_bias[i];
    const double squares = observed.vv[i] - bias * (2 * observed.v[i] - bias * observed.mass[i]);
    result.value += squares / (2 * model.variance[i]);
    gradient.variance[i] =
        (expected.vv[i] - seen.vv[i]) / (2 * model.variance[i]) - bias * gradient.visible_bias[i];
  }
  const double prior = 1 / problem_.data.total_weight();
  const Vector biases = pick(model.visible_bias, visible().all.binomial);
  Vector log_terms = biases;
  Vector chances = biases;
  softplus_in_place(log_terms.data(), log_terms.size());
  sigmoid_in_place(chances.data(), chances.size());
  for (Index at = 0; at < biases.size(); ++at) {
    const Index i = visible().all.binomial[at];
    result.value += prior * (log_terms[at] - biases[at] / 2) - biases[at] * observed.v[i];
    gradient.visible_bias[i] += prior * (chances[at] - 0.5);
  }
  return result;
}

Matrix entry_scores(const Problem& problem, const Matrix& codes, Matrix node_sums,
                    Workers& workers) {
  const Data& data = problem.data;
  const VisibleLayer visible(data);
  const Matrix weighted = codes * data.share().asDiagonal();
  if (node_sums.size() == 0) node_sums = times(weighted, node_weights(problem));
  Matrix scores = data.correlate(weighted, workers);
  workers.for_ranges(data.features(), 1024, [&](Range part) {
    for (Index feature = part.begin; feature < part.end(); ++feature) {
      const auto null_mean = [&](double offset) {
        return Machine{problem.null_model, visible, offset}.mean(feature, 0);
      };
      for (Index node = 0; node < node_sums.cols(); ++node) {
        scores.col(feature) -= null_mean(problem.offsets.nodes[node]) * node_sums.col(node);
      }
      for (const int row : data.missing_rows(feature)) {
        scores.col(feature) += null_mean(data.offset_of(row)) * weighted.col(row);
      }
    }
  });
  return scores;
}

Vector strongest_scores(const Matrix& scores, const Penalty& penalty) {
  Vector strongest = Vector::Zero(scores.cols());
  for (Index feature = 0; feature < scores.cols(); ++feature) {
    const double upward = penalty.upper[feature] > 0 ? scores.col(feature).maxCoeff() : 0;
    const double downward = penalty.lower[feature] < 0 ? -scores.col(feature).minCoeff() : 0;
    strongest[feature] = std::max({upward, downward, 0.0});
  }
  return strongest;
}

}  // namespace rbmnet
