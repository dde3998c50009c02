#include "core/network/readout.h"

#include <cmath>

#include "core/support/bisection.h"

namespace rbmnet {
namespace {

// More rounds let the classes drift from their labels, towards the clusters of the data.
constexpr int kSelfTrainingRounds = 2;
// Added to variances, since a unit or a class's residuals can be constant.
constexpr double kReadoutFloor = 1e-6;
// The sd of the input of a unit that passes a score on, within which a sigmoid is straight.
constexpr double kLinearSpread = 0.1;

Matrix covariance_of(const Matrix& rows, const Vector& share) {
  return mean_products(centered_rows(rows, share), share);
}

// From indicators of the classes (classes x samples), with equal priors and t = 1.
Layer discriminant(const Matrix& values, const Matrix& members, const Vector& weights) {
  const Matrix weighted = scale_columns(members, weights);
  const Matrix means = scale_columns(times_t(values, weighted), row_sums(weighted).cwiseInverse());
  Matrix within = mean_products(values - times(means, members), weights / weights.sum());
  within.diagonal().array() += within.diagonal().mean() + kReadoutFloor;
  const Matrix slopes = solve_symmetric(within / 2, means);
  return {slopes.transpose(),
          column_sums(slopes.cwiseProduct(means)) / -2,
          Vector::Zero(values.rows()),
          {}};
}

// The labels, with each unlabelled sample in the class of its highest score.
Matrix completed(Matrix members, const Matrix& scores, const Vector& label_weights) {
  for (const Index sample : zero_places(label_weights)) {
    members.col(sample).setZero();
    members(ranked(-scores.col(sample))[0], sample) = 1;
  }
  return members;
}

// The factor t, at most 1. A discriminant is too sure of itself, the more so for having labelled
// samples itself. So t is set where the labelled samples' mean probability of their own class is
// what Laplace's rule of succession gives: that of n certain successes and two guesses from the
// prior, for n labels a class.
double confidence(const Matrix& scores, const Matrix& members, const Vector& log_priors,
                  const Vector& label_weights) {
  constexpr double kLogRange = 20;
  constexpr int kBisections = 30;
  const Indices labelled = nonzero_places(label_weights);
  const double each = static_cast<double>(length(labelled)) / static_cast<double>(scores.rows());
  const double by_prior = exponential(2 * log_priors).sum();
  const double wanted = (each + 2 * by_prior) / (each + 2);
  const Vector log_t = bisect(Vector::Constant(1, kLogRange), kBisections, [&](const Vector& at) {
    const double right = sum_of(length(labelled), [&](Index row) {
      Matrix chances = std::exp(at[0]) * scores.col(labelled[row]) + log_priors;
      normalize_log_weights(chances);
      return label_weights[labelled[row]] * chances.col(0).dot(members.col(labelled[row]));
    });
    return Vector::Constant(1, right / label_weights.sum() - wanted).eval();
  });
  return std::min(std::exp(log_t[0]), 1.0);
}

Layer classifier(const Matrix& values, const Training& task, Workers& workers) {
  const Matrix& targets = task.response.targets;
  const bool is_binomial = task.response.family == ResponseFamily::kBinomial;
  const Matrix labels = !is_binomial ? targets : tabulate(2, targets.cols(), [&](Index k, Index n) {
    return k == 1 ? targets(n) : 1 - targets(n);
  });
  const Vector& share = task.data.share();
  const Vector center = times(values, share);
  const Vector scale = mapped(mean_squares(centered_rows(values, share), share),
                              [](double own) { return 1 / std::sqrt(own + kReadoutFloor); });
  const Matrix standard = scale_rows(shift_rows(values, -center), scale);

  Layer layer = discriminant(standard, labels, task.training);
  for (int round = 0; round < kSelfTrainingRounds; ++round) {
    const Matrix members = completed(labels, layer.link(standard, workers), task.training);
    layer = discriminant(standard, members, share);
  }
  const Vector log_priors = mapped(Vector(times(labels, task.training / task.training.sum())),
                                   [](double prior) { return std::log(prior); });
  const double t = confidence(layer.link(standard, workers), labels, log_priors, task.training);
  // Only differences between classes matter: from the first of two, or else from their mean.
  const Index classes = labels.rows();
  const Matrix contrast = tabulate(targets.rows(), classes, [&](Index row, Index k) {
    return is_binomial ? 2.0 * static_cast<double>(k) - 1
                       : (row == k ? 1 : 0) - 1 / static_cast<double>(classes);
  });
  return {times(contrast, scale_columns(layer.weights, t * scale)),
          times(contrast, t * layer.bias + log_priors),
          center,
          {}};
}

// The ridge is a prior under which the link has variance 1, as a standardised response has.
Layer regression(const Matrix& values, const Training& task, Workers& workers) {
  const double variance = covariance_of(values, task.data.share()).trace() + kReadoutFloor;
  return fit_output(values, task, variance / task.training.sum(), workers);
}

// Gives a layer's first units the principal components of the readout's scores, and the rest none.
void pass_scores_on(const Layer& readout, const Matrix& values, const Vector& share, Layer& layer) {
  const Spectrum axes = symmetric_spectrum(covariance_of(times(readout.weights, values), share));
  layer.weights.setZero();
  layer.bias.setZero();
  layer.center = times(values, share);
  for (Index unit = 0; unit < std::min(axes.values.size(), layer.weights.rows()); ++unit) {
    if (!(axes.values[unit] > kReadoutFloor * axes.values[0])) break;
    layer.weights.row(unit) = times(axes.vectors.col(unit).transpose(), readout.weights) *
                              (kLinearSpread / std::sqrt(axes.values[unit]));
  }
}

Layer least_squares(const Matrix& scores, const Matrix& values, const Vector& share) {
  Matrix covariance = covariance_of(values, share);
  covariance.diagonal().array() += kReadoutFloor * (covariance.trace() + kReadoutFloor);
  const Matrix products = times_t(scale_columns(centered_rows(values, share), share), scores);
  return {solve_symmetric(covariance, products).transpose(),
          times(scores, share),
          times(values, share),
          {}};
}

}  // namespace

Network linear_readout(Network stack, const Training& task, Workers& workers) {
  const Vector& share = task.data.share();
  const ResponseFamily family = task.response.family;
  const bool has_classes =
      family == ResponseFamily::kBinomial || family == ResponseFamily::kMultinomial;
  Matrix values = stack.layers[0].activate(stack.layers[0].link(task.data, workers), workers);
  Layer readout =
      has_classes ? classifier(values, task, workers) : regression(values, task, workers);
  const Matrix scores = readout.link(values, workers);
  for (Index depth = 1; depth < length(stack.layers); ++depth) {
    Layer& layer = stack.layers[depth];
    pass_scores_on(readout, values, share, layer);
    values = layer.activate(layer.link(values, workers), workers);
    readout = least_squares(scores, values, share);
  }
  stack.layers.push_back(std::move(readout));
  return stack;
}

}  // namespace rbmnet
