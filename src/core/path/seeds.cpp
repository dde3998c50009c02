#include "core/path/seeds.h"

#include <cmath>

#include "core/model/units.h"

namespace rbmnet {
namespace {

constexpr int kTwoMeansSteps = 4;
// The log odds of a binary seed differ by this much between the means of its two groups.
constexpr double kLogOddsGap = 12;
// A seed is never quite certain. It leaves this share of a linear unit's variance to the posterior,
// and this chance to the rarer state of a binary one.
constexpr double kSeedDoubt = 0.02;
// Sums of the samples' shares, and scores, are equal if they differ by less.
constexpr double kSeedRounding = 1e-9;

// The share of samples in which a sparsity target or a cardinality limit wants a unit on, or NaN.
double wanted_activity(const Problem& problem) {
  if (problem.sparsity) return problem.sparsity->target();
  const auto units = static_cast<double>(std::max<Index>(problem.hidden->binary_units(), 1));
  const double most = static_cast<double>(problem.hidden->most) / units;
  const double least = static_cast<double>(problem.hidden->least) / units;
  if (most < 0.5) return most;
  return least > 0.5 ? std::min(least, 1 - kSeedDoubt) : kNotANumber;
}

// Halfway between the two scores at which a share `above` of the samples is passed.
double upper_quantile(const Vector& scores, const Vector& share, double above) {
  const Indices order = ranked(-scores);
  Index at = 0;
  for (double mass = share[order[0]]; mass < above - kSeedRounding && at + 1 < length(order);)
    mass += share[order[++at]];
  Index next = at;
  while (next + 1 < length(order) && scores[order[at]] - scores[order[next]] < kSeedRounding)
    ++next;
  return (scores[order[at]] + scores[order[next]]) / 2;
}

// A threshold on some scores, and their means on either side of it.
struct TwoGroups {
  double threshold;
  double lower_mean;
  double upper_mean;
};

// At the wanted activity, or else by two-means from a cut at the mean.
TwoGroups two_groups(const Problem& problem, const Vector& scores) {
  const Vector& share = problem.data.share();
  const double mean = scores.dot(share);
  const double activity = wanted_activity(problem);
  const bool is_free = std::isnan(activity);
  TwoGroups groups{is_free ? mean : upper_quantile(scores, share, activity), mean, mean};
  for (int step = 0; step < (is_free ? kTwoMeansSteps : 1); ++step) {
    if (step > 0) groups.threshold = (groups.lower_mean + groups.upper_mean) / 2;
    const Vector upper = tabulate(
        share.size(), [&](Index at) { return scores[at] > groups.threshold ? share[at] : 0; });
    const double mass = upper.sum();
    if (mass < kSeedRounding || mass > 1 - kSeedRounding) break;
    groups.upper_mean = upper.dot(scores) / mass;
    groups.lower_mean = (mean - mass * groups.upper_mean) / (1 - mass);
  }
  return groups;
}

// Scores of variance 1, whose upper side is the one that the limits on the weights favour, or else
// the longer tail.
Matrix oriented_scores(const Components& components, const Fitter& fitter) {
  const Vector& share = fitter.problem().data.share();
  const Vector by_limits = times(components.loadings, fitter.penalties().preferred_sign());
  const Vector skew = times(mapped(components.scores, cube), share);
  const Vector variance = mean_squares(components.scores, share);
  return scale_rows(components.scores, tabulate(components.count(), [&](Index at) {
                      return std::copysign(1 / std::sqrt(variance[at] + kTiny),
                                           by_limits[at] != 0 ? by_limits[at] : skew[at]);
                    }));
}

// The log odds of `binary` units, and then the values of linear ones. If there are both, the binary
// units take the scores that have the most variance between their two groups.
Matrix seed_inputs(const Problem& problem, const Matrix& scores, Index binary) {
  std::vector<TwoGroups> groups(scores.rows());
  for (Index at = 0; at < scores.rows(); ++at) groups[at] = two_groups(problem, scores.row(at));
  const Vector between = tabulate(
      scores.rows(), [&](Index at) { return -groups[at].lower_mean * groups[at].upper_mean; });
  const Indices order = ranked(-between);
  return tabulate(scores.rows(), scores.cols(), [&](Index at, Index sample) {
    const double score = scores(order[at], sample);
    if (at >= binary) return score * std::sqrt(1 - kSeedDoubt);
    const TwoGroups& own = groups[order[at]];
    const double gap = own.upper_mean - own.lower_mean;
    return gap > 0 ? kLogOddsGap * (score - own.threshold) / gap : 0;
  });
}

// What each unit would gain if `means` were its posterior. To second order, a weight whose gradient
// is g gains (|g| - l1)^2 / (2 (var(h) var(v) + l2)), if |g| exceeds l1.
Vector promised_gains(const Fitter& fitter, double lambda, const Matrix& means) {
  const Problem& problem = fitter.problem();
  const ElasticNet penalty = fitter.penalties().at(lambda);
  const Matrix gradient = entry_scores(problem, means, {}, fitter.workers());
  const Eigen::ArrayXd variance =
      problem.hidden->variances(times(means, problem.data.share())).max(kSeedRounding);
  Vector gains = Vector::Zero(means.rows());
  for (Index i = 0; i < gradient.cols(); ++i) {
    if (penalty.lower[i] == penalty.upper[i]) continue;
    for (Index unit = 0; unit < gains.size(); ++unit) {
      gains[unit] += square(std::max(std::abs(gradient(unit, i)) - penalty.l1[i], 0.0)) /
                     (2 * (variance[unit] * problem.null_variance[i] + penalty.l2[i]));
    }
  }
  return gains;
}

// Under a cardinality limit the units compete. The log odds of the live ones can be in the
// hundreds, and are cut down so that the new ones, whose `inputs` are given, can win some samples.
Matrix competing_means(const Fitter& fitter, const Model& model, Matrix means,
                       const Indices& seeded, const Matrix& inputs) {
  const Problem& problem = fitter.problem();
  const auto is_live = model.is_live();
  for (Index unit = 0; unit < model.binary_units(); ++unit) {
    if (is_live[unit]) {
      means.row(unit) = clipped_logit(means.row(unit), square(kSeedDoubt));
    } else {
      means.row(unit).setConstant(can_drop_units(problem) ? kOffBias : model.hidden_bias[unit]);
    }
  }
  put_rows(pick_rows(inputs, seeded), seeded, means);
  return problem.hidden->marginals(means, fitter.workers()).means;
}

}  // namespace

Matrix seeds_from(const Components& components, const Fitter& fitter, double lambda,
                  const Model& model, const Indices& slots) {
  const Problem& problem = fitter.problem();
  Indices seeded = slice(slots, 0, components.count());
  Matrix inputs = Matrix::Zero(model.units(), problem.data.samples());
  put_rows(
      seed_inputs(problem, oriented_scores(components, fitter), length(model.binary_among(seeded))),
      seeded, inputs);
  const Matrix seeds =
      make_hidden_layer(model.units(), 0, model.binary_units(), model.linear_units())
          ->marginals(inputs, fitter.workers())
          .means;

  // A unit must promise two nats over all the samples.
  const Vector gains = promised_gains(fitter, lambda, seeds) * problem.data.total_weight();
  seeded.erase(
      std::remove_if(seeded.begin(), seeded.end(), [&](Index unit) { return gains[unit] < 2; }),
      seeded.end());
  if (seeded.empty()) return {};
  Matrix means = problem.hidden_means(model, fitter.workers());
  if (problem.hidden->is_limited()) return competing_means(fitter, model, means, seeded, inputs);
  put_rows(pick_rows(seeds, seeded), seeded, means);
  return means;
}

Matrix residual_seeds(const Fitter& fitter, double lambda, const Model& model,
                      const Indices& slots) {
  const Problem& problem = fitter.problem();
  const Matrix known = pick_rows(problem.hidden_means(model, fitter.workers()), model.live_units());
  const Components components = leading_components(problem, fitter.penalties().emphasis(), known,
                                                   length(slots), fitter.workers());
  if (components.count() == 0) return {};
  // The lasso wants few features in each unit, so it is the loadings that are made sparse.
  const Matrix turn = varimax(components.loadings, fitter.workers());
  return seeds_from({times(turn, components.scores), times(turn, components.loadings)}, fitter,
                    lambda, model, slots);
}

}  // namespace rbmnet
