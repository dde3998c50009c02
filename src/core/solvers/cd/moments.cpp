#include "core/solvers/cd/moments.h"

#include <algorithm>
#include <cmath>

namespace rbmnet::cd {
namespace {

constexpr double kRowsRemembered = 500;  // enough for a mean activity within a few percent
constexpr double kVarianceFloor = 0.02;  // bounds the step of a unit that is always off or on
constexpr double kSaturatedInput = 10;
// The power iteration takes this many steps on the first batch, and one on each later batch.
constexpr int kFirstPowerSteps = 8;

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

RunningMoments::RunningMoments(const Problem& problem, const std::vector<Batch>& batches,
                               Workers& workers)
    : load_(binomial_load(problem, workers)),
      batch_rows_(effective_rows(batches)),
      memory_(std::clamp(kRowsRemembered / static_cast<double>(batches.back().size()), 1.0,
                         static_cast<double>(batches.size()))),
      activity_(Vector::Zero(problem.hidden->units)),
      response_(activity_),
      input_spread_(activity_),
      variance_(activity_),
      eigenvector_(tabulate(activity_.size(), [&](Index j) {
        return 1 + static_cast<double>(j) / static_cast<double>(activity_.size());
      })) {}

Vector RunningMoments::variance() const {
  return mapped(variance_, [](double own) { return own + kVarianceFloor; });
}

// The second term is the sampling error of a batch's correlations: the units that vary, per row.
double RunningMoments::top_eigenvalue() const {
  return std::max(1.0, eigenvector_.norm()) +
         sum_of(variance_.size(), [&](Index j) {
           return variance_[j] / (variance_[j] + kVarianceFloor);
         }) / batch_rows_;
}

// It is the mean of h (1 - h), unless no sample lies near a saturated unit's threshold. The floor
// is its value if the inputs were spread evenly over four times their mean deviation.
Vector RunningMoments::response() const {
  return tabulate(response_.size(), [&](Index j) {
    return std::max(response_[j], 0.25 / (input_spread_[j] + kSaturatedInput));
  });
}

void RunningMoments::observe(const Batch& batch, const Matrix& inputs, const Matrix& means,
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
  follow(activity_, times(means, share));
  follow(response_, times(mapped(means, slope), share));
  const auto size = [](double deviation) { return std::abs(deviation); };
  follow(input_spread_, times(mapped(centered_rows(inputs, share), size), share));

  const Index count = batch.size();
  const Vector loaded = tabulate(
      2 * count, [&](Index at) { return share[at % count] * load_[batch.rows[at % count]] / 2; });
  const Matrix both = tabulate(means.rows(), 2 * count, [&](Index j, Index at) {
    return at < count ? means(j, at) : chain_means(j, at - count);
  });
  const Matrix centered = shift_rows(both, -activity_);
  const Vector noise = times(mapped(both, slope), loaded);
  follow(variance_, mean_squares(centered, loaded) + noise);
  const Vector scale = mapped(variance(), [](double own) { return 1 / std::sqrt(own); });
  for (int round = 0; round < rounds; ++round) {
    // The floor keeps it from vanishing while every unit is constant.
    const Vector start = mapped(eigenvector_, [](double own) { return own + kVarianceFloor; });
    const Vector probe = scale_rows(start / start.norm(), scale);
    const Vector image = times(centered, tabulate(2 * count, [&](Index at) {
                                 return loaded[at] * centered.col(at).dot(probe);
                               }));
    follow(eigenvector_, tabulate(scale.size(), [&](Index j) {
             return scale[j] * (image[j] + noise[j] * probe[j]);
           }));
  }
}

}  // namespace rbmnet::cd
