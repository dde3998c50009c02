#include "core/solvers/ml/data_statistics.h"

namespace rbmnet {

DataStatistics::DataStatistics(const Problem& problem, double least_change, bool counts,
                               Workers& workers)
    : data_(problem.data),
      workers_(workers),
      binary_(problem.hidden->binary_units()),
      least_change_(least_change),
      seen_(problem.hidden->units, counts ? data_.features() : 0),
      missing_(problem.hidden->units, data_.has_missing() ? data_.features() : 0),
      activations_(Matrix::Zero(problem.hidden->units, data_.samples())) {
  if (!counts) return;
  seen_.v = problem.observed.v;
  seen_.vv = problem.observed.vv;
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
  change = tabulate(change.rows(), change.cols(), [&](Index unit, Index sample) {
    if (unit >= binary_ || rate <= 1) return std::min(rate, 1.0) * change(unit, sample);
    const double old = activations_(unit, sample);
    return std::clamp(old + rate * change(unit, sample), 0.0, 1.0) - old;
  });
  activations_ += change;
  change_ = scale_columns(change, data_.share());
  seen_.h = times(activations_, data_.share());
  if (missing.v.size() == 0) return distance;

  const auto move = [&](auto part) {
    for (Index at = 0; at < (seen_.*part).size(); ++at) {
      const double step = rate * ((missing.*part)(at) - (missing_.*part)(at));
      (missing_.*part)(at) += step;
      (seen_.*part)(at) += step;
    }
  };
  move(&Statistics::vh);
  move(&Statistics::v);
  move(&Statistics::vv);
  return distance;
}

}  // namespace rbmnet
