#include "core/path/starts.h"

#include <cmath>

namespace rbmnet {
namespace {

constexpr int kMostQuantisingSteps = 30;
constexpr double kLogOddsGap = 12;      // between the two levels
constexpr double kGuessedShare = 0.98;  // of a linear unit's variance; the rest is the posterior's
constexpr int kLloydSteps = 4;
constexpr double kMostActivity = 0.99;  // a cut needs samples on both sides
constexpr double kMassRounding = 1e-9;

double wanted_activity(const Problem& problem) {
  if (problem.sparsity) return problem.sparsity->target();
  const auto units = static_cast<double>(std::max<Index>(problem.hidden->binary_units(), 1));
  const double most = static_cast<double>(problem.hidden->most) / units;
  const double least = static_cast<double>(problem.hidden->least) / units;
  if (most < 0.5) return most;
  return least > 0.5 ? std::min(least, kMostActivity) : kNotANumber;
}

// Halfway between the two scores at which a share `above` of the mass is passed.
double upper_quantile(const Vector& scores, const Vector& share, double above) {
  const Indices order = ranked(-scores);
  Index at = 0;
  for (double mass = share[order[0]]; mass < above - kMassRounding && at + 1 < length(order);)
    mass += share[order[++at]];
  Index next = at;
  while (next + 1 < length(order) && scores[order[at]] - scores[order[next]] < kMassRounding)
    ++next;
  return (scores[order[at]] + scores[order[next]]) / 2;
}

}  // namespace

StartMaker::StartMaker(const Problem& problem, Components components, const Vector& preferred_sign,
                       Index binary, Workers& workers)
    : problem_(problem),
      components_(std::move(components)),
      sign_evidence_(times(components_.loadings, preferred_sign)),
      binary_(std::min(binary, count())),
      workers_(workers),
      activity_(wanted_activity(problem)) {}

// At the wanted activity, or else by a few steps of two-means.
StartMaker::Cut StartMaker::cut(const Vector& scores) const {
  const Vector& share = problem_.data.share();
  const double mean = scores.dot(share);
  const bool is_free = std::isnan(activity_);
  Cut result{is_free ? mean : upper_quantile(scores, share, activity_), mean, mean};
  for (int step = 0; step < (is_free ? kLloydSteps : 1); ++step) {
    if (step > 0) result.threshold = (result.off_level + result.on_level) / 2;
    const Vector on = tabulate(
        share.size(), [&](Index at) { return scores[at] > result.threshold ? share[at] : 0; });
    const double mass = on.sum();
    if (mass < kMassRounding || mass > 1 - kMassRounding) break;
    result.on_level = on.dot(scores) / mass;
    result.off_level = (mean - mass * result.on_level) / (1 - mass);
  }
  return result;
}

// "On" is the side that the limits favour, or else the long tail.
Matrix StartMaker::oriented(Matrix rotation) const {
  const Vector by_limits = times(rotation, sign_evidence_);
  const Vector skew =
      times(mapped(times(rotation, components_.scores), cube), problem_.data.share());
  for (Index at = 0; at < count(); ++at) {
    if ((by_limits[at] != 0 ? by_limits[at] : skew[at]) < 0) rotation.row(at) *= -1;
  }
  return switches_first(rotation);
}

// The binary units get the components of which two levels explain most.
Matrix StartMaker::switches_first(const Matrix& rotation) const {
  if (binary_ == 0 || binary_ == count()) return rotation;
  const Matrix scores = times(rotation, components_.scores);
  const Vector variances = mean_squares(scores, problem_.data.share());
  Vector explained(count());
  for (Index at = 0; at < count(); ++at) {
    const Cut levels = cut(scores.row(at));
    explained[at] = -levels.on_level * levels.off_level / (variances[at] + kTiny);
  }
  return pick_rows(rotation, ranked(-explained));
}

// Alternates between rounding the scores to two levels and rotating them towards the result.
Matrix StartMaker::two_valued(Matrix rotation) const {
  const Matrix weighted = scale_columns(components_.scores, problem_.data.share());
  for (int step = 0; step < kMostQuantisingSteps && binary_ > 0; ++step) {
    Matrix rounded = times(rotation, components_.scores);
    workers_.run(binary_, [&](Index at) {
      const Cut levels = cut(rounded.row(at));
      for (Index sample = 0; sample < rounded.cols(); ++sample) {
        rounded(at, sample) =
            rounded(at, sample) > levels.threshold ? levels.on_level : levels.off_level;
      }
    });
    const Matrix next = nearest_rotation(times_t(rounded, weighted));
    const bool has_settled = (next - rotation).cwiseAbs().maxCoeff() < kSettledRotation;
    rotation = next;
    if (has_settled) break;
  }
  return rotation;
}

Matrix StartMaker::inputs(const Matrix& rotation) const {
  Matrix scores = times(oriented(rotation), components_.scores);
  const Vector variances = mean_squares(scores, problem_.data.share());
  for (Index at = binary_; at < count(); ++at)
    scores.row(at) *= std::sqrt(kGuessedShare / (variances[at] + kTiny));
  for (Index at = 0; at < binary_; ++at) {
    const Cut levels = cut(scores.row(at));
    const double gap = levels.on_level - levels.off_level;
    for (Index sample = 0; sample < scores.cols(); ++sample)
      scores(at, sample) =
          (scores(at, sample) - levels.threshold) * (gap > 0 ? kLogOddsGap / gap : 0);
  }
  return scores;
}

Matrix StartMaker::unrotated() const { return inputs(Matrix::Identity(count(), count())); }

Matrix StartMaker::guess(Index number, Random random) {
  if (number > 2) {
    return inputs(two_valued(oriented(nearest_rotation(random_normals(count(), count(), random)))));
  }
  if (number == 2) {
    return inputs(two_valued(
        oriented(varimax_rotation(components_.scores, problem_.data.share(), workers_))));
  }
  const Index features = components_.loadings.cols();
  if (sparse_rotation_.size() == 0) {
    sparse_rotation_ =
        varimax_rotation(components_.loadings,
                         Vector::Constant(features, 1 / static_cast<double>(features)), workers_);
  }
  return inputs(number == 0 ? sparse_rotation_ : two_valued(oriented(sparse_rotation_)));
}

}  // namespace rbmnet
