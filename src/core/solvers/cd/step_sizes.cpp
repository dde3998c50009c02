#include "core/solvers/cd/step_sizes.h"

#include <algorithm>
#include <cmath>

#include "core/kernels/elementwise.h"
#include "core/support/bisection.h"

namespace rbmnet::cd {
namespace {

constexpr double kRowsRemembered = 500;  // enough for a mean activity within a few percent
constexpr double kVarianceFloor = 0.02;  // bounds the step of a unit that is stuck
constexpr double kActivityMargin = 1e-6;
constexpr double kSigmoidReach = 10;  // the input at which a unit has saturated
// The power iteration starts afresh with this many steps, and lives on when every unit is stuck.
constexpr int kFirstPowerSteps = 8;
constexpr double kProbeFloor = 1e-3;
constexpr double kLagSpans = 3;
// Moves a borderline sample's activation by half a state. A swing to steeper slopes can kill a
// unit.
constexpr double kSteepestSlope = 2;

// A sample with many times the usual number of ones adds that much more curvature.
Vector binomial_load(const Problem& problem, Workers& workers) {
  const Data& data = problem.data;
  Matrix counted = Matrix::Zero(1, data.features());
  for (const Index i : problem.visible.all.non_gaussian) counted(i) = 1;
  const Vector ones = data.project(counted, workers).transpose();
  // Rounding to single precision hides the order of the sums, which depends on the storage.
  const Vector load = (ones.array() + 1) / (ones.dot(data.share()) + 1);
  return load.cwiseMax(1).cast<float>().cast<double>();
}

}  // namespace

Activity::Activity(const Problem& problem, const std::vector<Batch>& batches, Workers& workers)
    : load_(binomial_load(problem, workers)),
      rows_(effective_rows(batches)),
      memory_(std::clamp(kRowsRemembered / static_cast<double>(batches.back().size()), 1.0,
                         static_cast<double>(batches.size()))),
      mean_(Vector::Zero(problem.hidden->units)),
      response_(mean_),
      input_size_(mean_),
      variance_(mean_),
      direction_(Vector::LinSpaced(mean_.size(), 1, 2)) {}

Vector Activity::variance() const { return variance_.array() + kVarianceFloor; }

double Activity::overlap() const {
  return std::max(1.0, direction_.norm()) + variance_.cwiseQuotient(variance()).sum() / rows_;
}

Vector Activity::response() const {
  return response_.array().max(0.25 / (input_size_.array() + kSigmoidReach));
}

void Activity::observe(const Batch& batch, const Matrix& inputs, const Matrix& means,
                       const Matrix& chain_means) {
  const double mass = batch.weights.sum();
  const double gain = mass / (seen_ + mass);
  const int rounds = seen_ == 0 ? kFirstPowerSteps : 1;
  seen_ = std::min(seen_ + mass, memory_ - 1);
  const Vector share = batch.weights / mass;
  mean_ += gain * (times(means, share) - mean_);
  const Matrix slopes = means.array() * (1 - means.array());
  response_ += gain * (times(slopes, share) - response_);
  input_size_ += gain * (times(inputs.cwiseAbs(), share) - input_size_);

  const Vector loaded = share.cwiseProduct(pick(load_, batch.rows)).replicate(2, 1) / 2;
  Matrix both(means.rows(), loaded.size());
  both << means, chain_means;
  const Matrix centered = both.colwise() - mean_;
  const Vector noise = times(both - both.cwiseAbs2(), loaded);
  variance_ += gain * (times(centered.cwiseAbs2(), loaded) + noise - variance_);
  const Vector scale = variance().cwiseSqrt().cwiseInverse();
  for (int round = 0; round < rounds; ++round) {
    const Vector probe =
        scale.cwiseProduct((direction_.array() + kProbeFloor).matrix().normalized());
    const Vector scores = loaded.cwiseProduct(times(centered.transpose(), probe));
    direction_ += gain * (scale.cwiseProduct(times(centered, scores) + noise.cwiseProduct(probe)) -
                          direction_);
  }
}

Vector SparsityPull::update(const Vector& gradient, const Activity& activity,
                            const Vector& bias_leverage, const Vector& weight_leverage) {
  const Eigen::ArrayXd mean =
      activity.mean().cwiseMax(kActivityMargin).cwiseMin(1 - kActivityMargin);
  const Eigen::ArrayXd response = activity.response();
  // The activity lags behind the parameters, so a correction is spread over more steps than that.
  const double delay = kLagSpans * activity.memory();
  slope_.array() += (gradient.array() / response - slope_.array()) /
                    (1 + delay * weight_leverage.array() / bias_leverage.array());
  slope_ = slope_.cwiseMin(kSteepestSlope).cwiseMax(-kSteepestSlope);

  const Eigen::ArrayXd stiffness =
      sparsity_->stiffness(mean.matrix()).array() * bias_leverage.array() * response.square();
  const Eigen::ArrayXd damped =
      (gradient.array() - response * sparsity_->slope(mean.matrix()).array()) /
      (1 + delay * stiffness);
  drift_.array() += damped * bias_leverage.array() * response;
  return damped;
}

// A shift lowers the likelihood's slope in the activity by about its own size.
Vector SparsityPull::settling_shift(const Matrix& inputs, const Vector& share) const {
  constexpr int kBisections = 20;
  const Eigen::ArrayXd reach = inputs.cwiseAbs().rowwise().maxCoeff().array() + kSigmoidReach;
  return bisect(reach, kBisections, [&](const Vector& shift) -> Vector {
    Matrix means = inputs.colwise() + shift;
    sigmoid_in_place(means.data(), means.size());
    return sparsity_->slope(times(means, share)) - slope_ + shift;
  });
}

double SparsityPull::take_drift() {
  const double size = drift_.norm() / std::sqrt(static_cast<double>(drift_.size()));
  drift_.setZero();
  return size;
}

}  // namespace rbmnet::cd
