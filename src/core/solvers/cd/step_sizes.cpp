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
  const double usual = ones.dot(data.share());
  return mapped(
      ones, [&](double own) { return static_cast<float>(std::max((own + 1) / (usual + 1), 1.0)); });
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
      direction_(tabulate(mean_.size(), [&](Index j) {
        return 1 + static_cast<double>(j) / static_cast<double>(mean_.size());
      })) {}

Vector Activity::variance() const {
  return mapped(variance_, [](double own) { return own + kVarianceFloor; });
}

double Activity::overlap() const {
  return std::max(1.0, direction_.norm()) + sum_of(variance_.size(), [&](Index j) {
                                              return variance_[j] / (variance_[j] + kVarianceFloor);
                                            }) / rows_;
}

Vector Activity::response() const {
  return tabulate(response_.size(), [&](Index j) {
    return std::max(response_[j], 0.25 / (input_size_[j] + kSigmoidReach));
  });
}

void Activity::observe(const Batch& batch, const Matrix& inputs, const Matrix& means,
                       const Matrix& chain_means) {
  const double mass = batch.weights.sum();
  const double gain = mass / (seen_ + mass);
  const int rounds = seen_ == 0 ? kFirstPowerSteps : 1;
  seen_ = std::min(seen_ + mass, memory_ - 1);
  const Vector share = batch.weights / mass;
  const auto follow = [&](Vector& running, const Vector& latest) {
    running += gain * (latest - running);
  };
  const auto slope = [](double on) { return on * (1 - on); };
  follow(mean_, times(means, share));
  follow(response_, times(mapped(means, slope), share));
  follow(input_size_, times(mapped(inputs, [](double input) { return std::abs(input); }), share));

  const Index count = batch.size();
  const Vector loaded = tabulate(
      2 * count, [&](Index at) { return share[at % count] * load_[batch.rows[at % count]] / 2; });
  const Matrix both = tabulate(means.rows(), 2 * count, [&](Index j, Index at) {
    return at < count ? means(j, at) : chain_means(j, at - count);
  });
  const Matrix centered = shift_rows(both, -mean_);
  const Vector noise = times(mapped(both, slope), loaded);
  follow(variance_, mean_squares(centered, loaded) + noise);
  const Vector scale = mapped(variance(), [](double own) { return 1 / std::sqrt(own); });
  for (int round = 0; round < rounds; ++round) {
    const Vector start = mapped(direction_, [](double own) { return own + kProbeFloor; });
    const Vector probe = scale_rows(start / start.norm(), scale);
    const Vector image = times(centered, tabulate(2 * count, [&](Index at) {
                                 return loaded[at] * centered.col(at).dot(probe);
                               }));
    follow(direction_, tabulate(scale.size(), [&](Index j) {
             return scale[j] * (image[j] + noise[j] * probe[j]);
           }));
  }
}

Vector SparsityPull::update(const Vector& gradient, const Activity& activity,
                            const Vector& bias_leverage, const Vector& weight_leverage) {
  const Vector mean = mapped(activity.mean(), [](double on) {
    return std::clamp(on, kActivityMargin, 1 - kActivityMargin);
  });
  const Vector response = activity.response();
  const Vector pull = sparsity_->slope(mean);
  const Vector stiffness = sparsity_->stiffness(mean);
  // The activity lags behind the parameters, so a correction is spread over more steps than that.
  const double delay = kLagSpans * activity.memory();
  Vector damped(mean.size());
  for (Index j = 0; j < mean.size(); ++j) {
    slope_[j] += (gradient[j] / response[j] - slope_[j]) /
                 (1 + delay * weight_leverage[j] / bias_leverage[j]);
    slope_[j] = std::clamp(slope_[j], -kSteepestSlope, kSteepestSlope);
    damped[j] = (gradient[j] - response[j] * pull[j]) /
                (1 + delay * stiffness[j] * bias_leverage[j] * square(response[j]));
    drift_[j] += damped[j] * bias_leverage[j] * response[j];
  }
  return damped;
}

// A shift lowers the likelihood's slope in the activity by about its own size.
Vector SparsityPull::settling_shift(const Matrix& inputs, const Vector& share) const {
  constexpr int kBisections = 20;
  Vector reach = Vector::Zero(inputs.rows());
  for (Index at = 0; at < inputs.size(); ++at) {
    double& own = reach[at % inputs.rows()];
    own = std::max(own, std::abs(inputs(at)) + kSigmoidReach);
  }
  return bisect(reach, kBisections, [&](const Vector& shift) -> Vector {
    Matrix means = shift_rows(inputs, shift);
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
