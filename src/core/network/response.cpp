#include "core/network/response.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/kernels/elementwise.h"

namespace rbmnet {
namespace {

Loss gaussian_loss(const Matrix& links, const Matrix& targets, const Vector& share) {
  const Matrix residuals = links - targets;
  return {mean_squares(residuals, share).sum() / 2, scale_columns(residuals, share)};
}

Loss binomial_loss(const Matrix& links, const Matrix& targets, const Vector& share) {
  Matrix means = links;
  Matrix normalizers = links;
  sigmoid_in_place(means.data(), means.size());
  softplus_in_place(normalizers.data(), normalizers.size());
  normalizers -= links.cwiseProduct(targets);
  return {column_sums(normalizers).dot(share), scale_columns(means - targets, share)};
}

Loss multinomial_loss(const Matrix& links, const Matrix& targets, const Vector& share) {
  Loss loss{0, Matrix(links.rows(), links.cols())};
  for (Index sample = 0; sample < links.cols(); ++sample) {
    Matrix chances = links.col(sample);
    const double log_total = normalize_log_weights(chances);
    for (Index at = 0; at < links.rows(); ++at) {
      loss.value += share[sample] * targets(at, sample) * (log_total - links(at, sample));
      loss.gradient(at, sample) = share[sample] * (chances(at) - targets(at, sample));
    }
  }
  return loss;
}

// The samples that share one time, and what their events add to the cumulative hazard.
struct TiedTime {
  Index begin;
  Index end;
  double log_scale;  // the largest link at risk, which every risk here is divided by
  double hazard;
  double own_hazard;  // for those events themselves, which leave the risk set by degrees
};

Indices latest_first(const Vector& times, const Vector& share) {
  Indices order;
  for (Index sample = 0; sample < share.size(); ++sample) {
    if (share[sample] > 0) order.push_back(sample);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return times[a] > times[b]; });
  return order;
}

// Summed over the samples of positive weight, which are one stratum's.
Loss stratum_loss(const Matrix& links, const Response& response, const Vector& weights) {
  const Indices order = latest_first(response.times, weights);
  const Matrix& events = response.targets;
  Loss loss{0, Matrix::Zero(1, links.cols())};
  std::vector<TiedTime> ties;
  double at_risk = 0;
  double log_scale = links(order.front());
  for (Index at = 0; at < length(order);) {
    TiedTime tie{at, at, 0, 0, 0};
    double event_risk = 0;
    double event_weight = 0;
    double event_count = 0;
    for (; at < length(order) && response.times[order[at]] == response.times[order[tie.begin]];
         ++at) {
      const Index sample = order[at];
      const double shrink = std::exp(std::min(0.0, log_scale - links(sample)));
      log_scale = std::max(log_scale, links(sample));
      const double risk = weights[sample] * std::exp(links(sample) - log_scale);
      at_risk = at_risk * shrink + risk;
      event_risk = event_risk * shrink + events(sample) * risk;
      event_weight += events(sample) * weights[sample];
      event_count += events(sample);
      loss.value -= events(sample) * weights[sample] * links(sample);
    }
    for (Index gone = 0; gone < static_cast<Index>(event_count); ++gone) {
      const double fraction = static_cast<double>(gone) / event_count;
      const double remaining = at_risk - fraction * event_risk;
      const double mean_weight = event_weight / event_count;
      loss.value += mean_weight * (std::log(remaining) + log_scale);
      tie.hazard += mean_weight / remaining;
      tie.own_hazard += mean_weight * (1 - fraction) / remaining;
    }
    tie.end = at;
    tie.log_scale = log_scale;
    ties.push_back(tie);
  }

  double earlier_hazard = 0;
  for (auto tie = ties.rbegin(); tie != ties.rend(); ++tie) {
    earlier_hazard *= std::exp(tie->log_scale - log_scale);
    log_scale = tie->log_scale;
    for (Index at = tie->begin; at < tie->end; ++at) {
      const Index sample = order[at];
      const double hazard = earlier_hazard + (events(sample) > 0 ? tie->own_hazard : tie->hazard);
      loss.gradient(sample) =
          weights[sample] * (std::exp(links(sample) - log_scale) * hazard - events(sample));
    }
    earlier_hazard += tie->hazard;
  }
  return loss;
}

Loss cox_loss(const Matrix& links, const Response& response, const Vector& weights) {
  const Vector& strata = response.strata;
  std::set<double> present;
  for (const Index sample : nonzero_places(weights)) present.insert(strata[sample]);
  Loss total{0, Matrix::Zero(1, links.cols())};
  for (const double stratum : present) {
    const Loss own = stratum_loss(links, response, tabulate(weights.size(), [&](Index sample) {
                                    return strata[sample] == stratum ? weights[sample] : 0;
                                  }));
    total.value += own.value;
    total.gradient += own.gradient;
  }
  return {total.value / weights.sum(), total.gradient / weights.sum()};
}

}  // namespace

Loss Response::loss(const Matrix& links, const Vector& weights) const {
  const Vector share = weights / weights.sum();
  switch (family) {
    case ResponseFamily::kGaussian:
      return gaussian_loss(links, targets, share);
    case ResponseFamily::kBinomial:
      return binomial_loss(links, targets, share);
    case ResponseFamily::kMultinomial:
      return multinomial_loss(links, targets, share);
    case ResponseFamily::kCox:
      break;
  }
  return cox_loss(links, *this, weights);
}

}  // namespace rbmnet
