#include "core/solvers/admm/e_step.h"

namespace rbmnet::admm {
namespace {

// An activation's change is counted if it exceeds this share of the threshold, or this amount.
constexpr double kCountedShare = 0.1;
constexpr double kAlwaysCounted = 1e-3;

}  // namespace

DataStatistics::DataStatistics(const Task& task, bool multiplies)
    : data_(task.problem().data),
      workers_(task.objective.workers()),
      binary_(task.problem().hidden->binary_units()),
      multiplies_(multiplies),
      least_change_(std::min(std::max(task.effort.threshold, kFinestInSingle) * kCountedShare,
                             kAlwaysCounted)),
      total_(task.problem().hidden->units, multiplies ? data_.features() : 0),
      missing_(total_.h.size(), data_.has_missing() ? data_.features() : 0),
      activations_(Matrix::Zero(total_.h.size(), data_.samples())) {
  if (!multiplies) return;
  total_.v = task.problem().observed.v;
  total_.vv = task.problem().observed.vv;
}

void DataStatistics::add_momentum(Matrix& activations) {
  const Index linear = activations.rows() - binary_;
  const Matrix fresh = activations.bottomRows(linear);
  if (last_linear_.size() > 0) {
    const Matrix drift = fresh - last_linear_;
    const Matrix old = activations_.bottomRows(linear);
    const bool goes_on =
        sum_of(old.size(), [&](Index at) { return drift(at) * (fresh(at) - old(at)); }) > 0;
    steps_ = goes_on ? steps_ + 1 : 0;
    activations.bottomRows(linear) += steps_ / (steps_ + 2) * drift;
  }
  last_linear_ = fresh;
}

double DataStatistics::approach(const Matrix& activations, const Statistics& missing, double rate) {
  Matrix change = activations - activations_;
  for (Index sample = 0; sample < change.cols(); ++sample) {
    if (change.col(sample).isZero(least_change_)) change.col(sample).setZero();
  }
  const double distance = times(change.cwiseAbs(), data_.share()).maxCoeff();
  change *= rate;
  activations_ += change;
  change_ = scale_columns(change, data_.share());
  total_.h = times(activations_, data_.share());
  if (multiplies_) data_.add_correlation(change_, workers_, Precision::kSingle, total_.vh);
  if (missing.v.size() == 0) return distance;

  const auto move = [&](auto part) {
    for (Index at = 0; at < (total_.*part).size(); ++at) {
      const double step = rate * ((missing.*part)(at) - (missing_.*part)(at));
      (missing_.*part)(at) += step;
      (total_.*part)(at) += step;
    }
  };
  move(&Statistics::vh);
  move(&Statistics::v);
  move(&Statistics::vv);
  return distance;
}

}  // namespace rbmnet::admm
