#include "core/model/summary.h"

#include <cmath>
#include <stdexcept>
#include <string>

namespace rbmnet {
namespace {

constexpr Index kSummaryGrain = 256;
constexpr double kTiedShare = 0.8 - 1e-9;

// An sd below this share of the mean is made of rounding errors.
constexpr double kRoundingShare = 1e-11;
// So is a residual sd below this share of the feature's own.
constexpr double kResidualRounding = 1e-7;

// A feature's values, each with its share of the samples' weight: zero for a missing cell. The
// zeros that a sparse column leaves out are one last cell. The arrays serve one feature after
// another.
struct WeightedCells {
  void read(const Data& data, Index feature) {
    const StoredColumn cells = data.stored(feature);
    const bool has_zeros = cells.size < data.samples();
    values.resize(cells.size + (has_zeros ? 1 : 0));
    share.resize(values.size());
    values.head(cells.size) = Eigen::Map<const Eigen::ArrayXd>(cells.values, cells.size);
    if (has_zeros) {
      for (Index at = 0; at < cells.size; ++at) share[at] = data.share()[cells.row(at)];
      values[cells.size] = 0;
      share[cells.size] = std::max(1 - share.head(cells.size).sum(), kTiny);
    } else {
      share = data.share();
    }
    Index at = 0;
    for (const int row : data.missing_rows(feature)) {
      while (cells.row(at) < row) ++at;
      values[at] = share[at] = 0;
    }
  }

  // A value with 80% of the mass holds the majority of any part with over 40%. So Boyer and Moore's
  // vote on the first half finds it, and the count stops once 20% is known to differ.
  bool are_tied(double mass) const {
    double candidate = 0;
    double lead = 0;
    double seen = 0;
    for (Index at = 0; at < values.size() && seen < mass / 2; ++at) {
      if (share[at] > lead && values[at] != candidate) {
        candidate = values[at];
        lead = -lead;
      }
      lead += values[at] == candidate ? share[at] : -share[at];
      seen += share[at];
    }
    double others = 0;
    for (Index at = 0; at < values.size(); ++at) {
      if (values[at] != candidate) others += share[at];
      if (others > (1 - kTiedShare) * mass) return false;
    }
    return true;
  }

  Eigen::ArrayXd values;
  Eigen::ArrayXd share;
};

Summary summarize(const WeightedCells& cells, Index feature) {
  const auto& [values, share] = cells;
  Summary summary;
  summary.mass = share.sum();
  if (summary.mass == 0) return summary;
  // Measured from a value that has weight, a constant feature has no rounding error at all.
  Index first = 0;
  while (2 * share[first] * static_cast<double>(share.size()) < summary.mass) ++first;
  const double origin = values[first];
  const double shift = ((values - origin) * share).sum() / summary.mass;
  summary.mean = origin + shift;
  summary.sd = std::sqrt(((values - origin - shift).square() * share).sum() / summary.mass);

  if (summary.sd <= kRoundingShare * std::abs(summary.mean)) summary.sd = 0;
  if (!std::isfinite(summary.sd)) {
    throw std::runtime_error("The variance of feature " + std::to_string(feature + 1) +
                             " overflows. Rescale it or take logarithms.");
  }
  summary.raw_sd = summary.sd;
  summary.is_tied = cells.are_tied(summary.mass);
  return summary;
}

// The ties are still those of the values: a trend hides them, but does not cure them.
void take_out_trend(const Data& data, Index feature, Summary& summary) {
  if (summary.sd == 0) return;
  Eigen::ArrayXd values = data.column(feature);
  Eigen::ArrayXd share = data.share() / summary.mass;
  for (const int row : data.missing_rows(feature)) values[row] = share[row] = 0;
  summary.mean = (values * share).sum();
  const double sd = std::sqrt(((values - summary.mean).square() * share).sum());
  summary.sd = sd > kResidualRounding * summary.sd ? sd : 0;
}

}  // namespace

std::vector<Summary> summarize_features(const Data& data, Workers& workers) {
  std::vector<Summary> summaries(data.features());
  workers.for_ranges(data.features(), kSummaryGrain, [&](Range part) {
    WeightedCells cells;
    for (Index at = part.begin; at < part.end(); ++at) {
      cells.read(data, at);
      summaries[at] = summarize(cells, at);
      if (data.covariates().has_trend(at)) take_out_trend(data, at, summaries[at]);
    }
  });
  return summaries;
}

}  // namespace rbmnet
