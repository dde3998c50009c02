#include "core/inference/scorer.h"

#include <cmath>

#include "core/model/posterior.h"

namespace rbmnet {
namespace {

// A sum of this many terms takes about as long as finding the activity that annealing starts from.
constexpr double kTrivialSum = 1e7;

}  // namespace

Scorer::Scorer(const Data& data, const std::vector<const Family*>& families, Likelihood likelihood,
               Random random, Workers& workers)
    : data_(data),
      visible_(data.blocks(), families, data.scale(), data.covariates()),
      unshifted_(data.blocks(), families, data.scale()),
      strata_(data.covariates().has_strata()
                  ? data.covariates().members()
                  : std::vector<Indices>(1, first_indices(data.samples()))),
      likelihood_(likelihood),
      random_(random),
      workers_(workers) {}

Score Scorer::score(Model model, const Hidden& hidden,
                    const std::function<Vector()>& activity) const {
  const Posterior posterior(data_, visible_, *hidden, Posterior::Purpose::kPrediction, model);
  Score score{posterior.predict(model, workers_).log_normalizer +
                  observed_energy(model, data_, visible_, workers_),
              {},
              posterior.approximated_samples()};

  const Vector biases = model.visible_bias;
  Fitted fitted{std::move(model), unshifted_, hidden, Vector::Zero(hidden->units)};
  fitted.visible.leave_out_constants(fitted.model);
  const bool is_trivial =
      likelihood_ == Likelihood::kAuto && fitted.enumeration_cost() <= kTrivialSum;
  const Likelihood likelihood = is_trivial ? Likelihood::kExact : likelihood_;
  if (likelihood != Likelihood::kExact) fitted.activity = activity();

  for (Index stratum = 0; stratum < length(strata_); ++stratum) {
    const Indices& samples = strata_[stratum];
    if (data_.covariates().has_strata())
      fitted.model.visible_bias = biases + visible_.stratum_shifts.row(stratum).transpose();
    const Vector offsets =
        tabulate(length(samples), [&](Index at) { return data_.offset_of(samples[at]); });
    const LogPartitions found = log_partition(fitted, offsets, likelihood, random_, workers_);
    for (Index at = 0; at < length(samples); ++at) score.loglik[samples[at]] -= found.values[at];
    const LogPartition& own = found.worst;
    score.worst = {0, std::max(score.worst.standard_error, own.standard_error),
                   std::fmin(score.worst.effective_size, own.effective_size),
                   score.worst.is_reliable && own.is_reliable};
  }
  return score;
}

}  // namespace rbmnet
