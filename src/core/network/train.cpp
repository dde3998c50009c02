#include "core/network/train.h"

#include <cmath>
#include <limits>

#include "core/support/quasi_newton.h"

namespace rbmnet {
namespace {

constexpr Index kOutputIterations = 100;
// Training has converged when the objective falls by less than this share in a stretch.
constexpr double kTolerance = 1e-6;
constexpr Index kStretch = 10;
// The share of lambda on the weights that the network starts with. At the full lambda a few labels
// soon erase what pre-training learned from all the samples.
constexpr double kRelief = 0.1;
// Standardised features vary about ten times as much as hidden means, so their weights are stiffer.
constexpr double kFeatureMetric = 0.1;

// No parameter moves further in a step, over which a sigmoid has changed its slope.
constexpr double kLongestWeightStep = 1;
// A unit whose values span less is constant.
constexpr double kLeastSpan = 1e-9;

// For each parameter, in the order of Network::parameters().
struct Terms {
  Vector l1;
  Vector l2;
  Vector metric;
};

Terms terms_of(const Network& start, const Training& task, double lambda) {
  Network l1 = start;
  Network l2 = start;
  for (Index depth = 0; depth < length(start.layers); ++depth) {
    const Layer& layer = start.layers[depth];
    const double alpha = layer.hidden ? task.alpha[depth] : 0;
    l1.layers[depth].bias.setZero();
    l2.layers[depth].bias.setZero();
    for (Index input = 0; input < layer.weights.cols(); ++input) {
      const double factor = depth == 0 ? task.penalty_factor[input] : 1;
      const bool is_excluded = std::isinf(factor);
      for (Index unit = 0; unit < layer.weights.rows(); ++unit) {
        const bool is_new = layer.hidden && layer.weights(unit, input) == 0;
        const double size = is_excluded ? 0 : lambda * factor * (is_new ? 1 : kRelief);
        l1.layers[depth].weights(unit, input) =
            is_excluded ? std::numeric_limits<double>::max() : size * alpha;
        l2.layers[depth].weights(unit, input) = size * (1 - alpha);
      }
    }
  }
  Vector metric = Vector::Ones(start.size());
  if (start.layers[0].hidden) metric.head(start.layers[0].weights.size()) *= kFeatureMetric;
  return {l1.parameters(), l2.parameters(), metric};
}

Run descend(Network network, const Training& task, double lambda, Index most_iterations,
            const std::function<void(Index)>& report, Workers& workers) {
  const Terms terms = terms_of(network, task, lambda);
  Matrix links;
  double training_loss = 0;
  const auto smooth = [&](const Vector& parameters, Vector& gradient) {
    network.set_parameters(parameters);
    const Activations activations = network.forward(task.data, workers);
    links = activations.values.back();
    const Loss loss = task.response.loss(links, task.training);
    training_loss = loss.value;
    gradient = network.backward(task.data, activations, loss.gradient, workers) +
               terms.l2.cwiseProduct(parameters);
    return loss.value + terms.l2.dot(parameters.cwiseAbs2()) / 2;
  };
  const Vector infinite = Vector::Constant(network.size(), kInfinity);
  const auto precondition = [&](const Eigen::VectorXf&, Eigen::MatrixXf& columns) {
    for (Index column = 0; column < columns.cols(); ++column) {
      for (Index at = 0; at < columns.rows(); ++at)
        columns(at, column) *= static_cast<float>(terms.metric[at]);
    }
  };
  const Composite function{smooth,
                           terms.l1,
                           -infinite,
                           infinite,
                           Vector::Constant(network.size(), kLongestWeightStep),
                           precondition,
                           true};
  Point start{network.parameters(), {}, 0};
  start.smooth_value = smooth(start.position, start.gradient);
  QuasiNewton descent(function, std::move(start), workers);

  Run run{lambda, network, 0, {}, {}, false};
  std::vector<double> objective;
  for (Index iteration = 0;; ++iteration) {
    report(iteration);
    objective.push_back(descent.value());
    run.training_loss.push_back(training_loss);
    if (task.validates()) {
      run.validation_loss.push_back(task.response.loss(links, task.validation).value);
    }
    if (!task.validates() || run.validation_loss.back() < run.validation_loss[run.iteration]) {
      run.iteration = iteration;
      run.network = network;
    }
    const bool has_converged =
        iteration >= kStretch &&
        objective[iteration - kStretch] - descent.value() < kTolerance * std::abs(descent.value());
    if (has_converged || iteration - run.iteration >= task.patience) return run;
    run.is_cut_short = iteration == most_iterations;
    if (run.is_cut_short || !descent.step()) return run;
  }
}

// The regression gives such a unit no weight, and then no gradient would reach it. Since the
// inputs are centred, the new weights change no prediction.
void connect_constant_units(const Matrix& values, Random random, Layer& output) {
  for (Index unit = 0; unit < values.rows(); ++unit) {
    if (values.row(unit).maxCoeff() - values.row(unit).minCoeff() > kLeastSpan) continue;
    for (Index at = 0; at < output.weights.rows(); ++at) output.weights(at, unit) = random.normal();
  }
}

}  // namespace

// The regression is a network of one layer.
Layer fit_output(const Matrix& values, const Training& task, double ridge, Workers& workers) {
  const Matrix table = values.transpose();
  const Vector ones = Vector::Ones(values.rows());
  Data data({{{0, values.rows()}, false}}, {{table.data(), nullptr, nullptr, {}}}, task.training,
            {});
  data.standardize(times(values, data.share()), ones);
  const Index outputs = task.response.targets.rows();
  const Layer blank{Matrix::Zero(outputs, values.rows()), Vector::Zero(outputs), data.center(), {}};
  const Training regression{data, task.response, {},         ones, task.training,
                            {},   task.patience, task.random};
  return descend(
             {{blank}}, regression, ridge / kRelief, kOutputIterations, [](Index) {}, workers)
      .network.layers[0];
}

Run train(const Network& stack, const Training& task, double lambda, Index most_iterations,
          const std::function<void(Index)>& report, Workers& workers) {
  Network network = stack;
  const Matrix values = stack.forward(task.data, workers).values.back();
  network.layers.push_back(fit_output(values, task, kRelief * lambda, workers));
  if (most_iterations > 0) connect_constant_units(values, task.random, network.layers.back());
  return descend(std::move(network), task, lambda, most_iterations, report, workers);
}

}  // namespace rbmnet
