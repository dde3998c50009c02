#include "core/solvers/ml/data_statistics.h"

namespace rbmnet {

DataStatistics::DataStatistics(const Problem& problem, double least_change, Workers& workers)
    : data_(problem.data),
      workers_(workers),
      binary_(problem.hidden->binary_units()),
      least_change_(least_change),
      seen_(problem.hidden->units, data_.features()),
      missing_(problem.hidden->units, data_.has_missing() ? data_.features() : 0),
      activations_(Matrix::Zero(problem.hidden->units, data_.samples())) {
  seen_.v = problem.observed.v;
  seen_.vv = problem.observed.vv;
}

void DataStatistics::add_momentum(Matrix& activations) {
  const Index linear = activations.rows() - binary_;
  const Matrix fresh = activations.bottomRows(linear);
  if (last_linear_.size() > 0) {
    const Matrix drift = fresh - last_linear_;
    const bool goes_on = drift.cwiseProduct(fresh - activations_.bottomRows(linear)).sum() > 0;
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
  change.topRows(binary_) *= rate;
  change.bottomRows(change.rows() - binary_) *= std::min(rate, 1.0);
  if (rate > 1) {
    change.topRows(binary_) = (activations_ + change).topRows(binary_).cwiseMax(0).cwiseMin(1) -
                              activations_.topRows(binary_);
  }
  activations_ += change;
  change_ = change * data_.share().asDiagonal();
  seen_.h = times(activations_, data_.share());
  if (missing.v.size() == 0) return distance;

  const auto move = [&](auto part) {
    const auto step = (rate * (missing.*part - missing_.*part)).eval();
    missing_.*part += step;
    seen_.*part += step;
  };
  move(&Statistics::vh);
  move(&Statistics::v);
  move(&Statistics::vv);
  return distance;
}

}  // namespace rbmnet
