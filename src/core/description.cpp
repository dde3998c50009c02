#include "core/description.h"

#include <cmath>

#include "core/kernels/elementwise.h"
#include "core/kernels/product.h"

namespace rbmnet {
namespace {

constexpr Index kFeatureGrain = 240;
constexpr Index kSampleGrain = 96;
// With fewer cells, double precision costs no time that anyone would notice.
constexpr Index kManyCells = 1000000;

// Twice the log loss of predicting each value by itself, which is zero for 0 and 1.
double saturated_deviance(const Data& data, Index feature) {
  const StoredColumn cells = data.stored(feature);
  double total = 0;
  for (Index at = 0; at < cells.size; ++at) {
    const double value = cells.value(at);
    if (value <= 0 || value >= 1) continue;
    total -= 2 * data.share()[cells.row(at)] *
             (value * std::log(value) + (1 - value) * std::log1p(-value));
  }
  return total;
}

// For each column f of `factors`, the weighted sum over samples of softplus(f'design).
template <typename T>
Vector softplus_sums(const Matrix& factors, const Matrix& design, const Vector& share) {
  using Table = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  const Table left = factors.transpose().cast<T>();
  const Index count = left.rows();
  Vector sums = Vector::Zero(count);
  Table logits(count, kSampleGrain);
  Table partial(count, 1);
  for (Index first = 0; first < share.size(); first += kSampleGrain) {
    const Index rows = std::min(kSampleGrain, share.size() - first);
    const Table right = design.middleCols(first, rows).cast<T>();
    const Table weights = share.segment(first, rows).cast<T>();
    multiply(Product<T>{count, rows, left.cols(), left.data(), count, right.data(), 1, right.rows(),
                        logits.data(), count, false});
    softplus_in_place(logits.data(), count * rows);
    multiply(Product<T>{count, 1, rows, logits.data(), count, weights.data(), 1, rows,
                        partial.data(), count, false});
    sums += partial.template cast<double>();
  }
  return sums;
}

}  // namespace

Describer::Describer(const Problem& problem, Workers& workers)
    : problem_(problem),
      objective_(problem, workers),
      precision_(problem.data.samples() * problem.data.features() > kManyCells
                     ? Precision::kSingle
                     : Precision::kDouble),
      fixed_deviances_(problem.data.features()) {
  const Data& data = problem.data;
  for (const Index i : objective_.visible().all.gaussian) {
    fixed_deviances_[i] = problem.observed.vv[i] > 0 ? problem.observed.mass[i] : 0;
  }
  for (const Index i : objective_.visible().all.binomial) {
    fixed_deviances_[i] = -saturated_deviance(data, i);
  }
  null_deviances_ =
      deviances(problem.null_model, Matrix::Zero(problem.hidden.units, data.samples()));
}

// A feature's natural parameter t is linear in (means, 1, offset). Its deviance is then
// t^2 - 2zt or 2 softplus(t) - 2zt, and the second terms are one product with the data.
Vector Describer::deviances(const Model& model, const Matrix& means) const {
  const Data& data = problem_.data;
  const VisibleLayer& visible = objective_.visible();
  Workers& workers = objective_.workers();
  const Index units = model.units();
  Matrix design = Matrix::Ones(units + (data.has_offset() ? 2 : 1), data.samples());
  design.topRows(units) = (means.array() < 1e-15).select(0, means);
  if (data.has_offset()) design.row(units + 1) = data.offset();
  const Matrix weighted = design * data.share().asDiagonal();
  const Matrix second = times_t(weighted, design);
  const Matrix agreement = data.correlate(weighted, workers, precision_);

  Vector result = null_deviances_.size() > 0 ? null_deviances_ : Vector(data.features());
  const auto fill = [&](const Indices& features, bool is_gaussian) {
    Matrix factors(design.rows(), length(features));
    for (Index at = 0; at < length(features); ++at) {
      const Index i = features[at];
      factors.col(at).head(units) = model.variance[i] * model.weights.col(i);
      factors(units, at) = model.visible_bias[i];
      if (data.has_offset()) factors(units + 1, at) = visible.offset_gain[i];
    }
    const auto sum_softplus =
        precision_ == Precision::kSingle ? softplus_sums<float> : softplus_sums<double>;
    const Vector sums = is_gaussian
                            ? Vector(times(second, factors).cwiseProduct(factors).colwise().sum())
                            : Vector(2 * sum_softplus(factors, design, data.share()));
    for (Index at = 0; at < length(features); ++at) {
      const Index i = features[at];
      result[i] = sums[at] - 2 * factors.col(at).dot(agreement.col(i));
      for (const int row : data.missing_rows(i)) {
        const double link = factors.col(at).dot(design.col(row));
        result[i] -= data.share()[row] * (is_gaussian ? link * link : 2 * softplus(link));
      }
    }
  };
  workers.for_ranges(data.features(), kFeatureGrain, [&](Range part) {
    FeatureSet changed;
    for (Index i = part.begin; i < part.end(); ++i) {
      if (null_deviances_.size() == 0 || !model.weights.col(i).isZero(0)) {
        changed.add(visible.family[i], i);
      }
    }
    if (!changed.gaussian.empty()) fill(changed.gaussian, true);
    if (!changed.binomial.empty()) fill(changed.binomial, false);
  });
  return result;
}

Description Describer::describe(const Model& model) const {
  const Data& data = problem_.data;
  const Posterior& posterior = objective_.posterior();
  Workers& workers = objective_.workers();
  const Inference inference =
      posterior.predict(model, posterior.observed_inputs(model, workers, precision_), workers);
  Description description{times(inference.means, data.share()), Vector(length(data.blocks())),
                          Vector::Zero(model.units() + 1), 0};

  const Vector by_feature = deviances(model, inference.means) + fixed_deviances_;
  for (Index block = 0; block < length(data.blocks()); ++block) {
    const Range features = data.blocks()[block].features;
    description.deviance[block] = by_feature.segment(features.begin, features.size).sum();
  }

  const Vector is_live = (model.unit_strength().array() > 0).cast<double>();
  for (Index sample = 0; sample < data.samples(); ++sample) {
    const auto on = static_cast<Index>(inference.modes.col(sample).dot(is_live));
    description.units_on[on] += 1;
    if (on == 0) description.dead_examples += data.share()[sample];
  }
  return description;
}

}  // namespace rbmnet
