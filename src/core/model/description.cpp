#include "core/model/description.h"

#include <cmath>

#include "core/kernels/product.h"

namespace rbmnet {
namespace {

constexpr Index kDevianceGrain = 240;
constexpr Index kCachedSamples = 32;
// With fewer cells, double precision costs no time that anyone would notice.
constexpr Index kManyCells = 1000000;
// Smaller hidden means would make subnormal products, which are slow.
constexpr double kNegligibleMean = 1e-15;

// Samples whose natural parameters agree to about one part in this many count as their mean. The
// error is of second order, and no more than that of single precision.
constexpr double kResolution = 128;

// Twice the log-likelihood of predicting each value by itself.
double saturated_deviance(const Problem& problem, Index feature) {
  const StoredColumn cells = problem.data.stored(feature);
  double total = 0;
  for (Index at = 0; at < cells.size; ++at) {
    if (cells.value(at) == 0) continue;
    total += 2 * problem.data.share()[cells.row(at)] *
             problem.visible.family(feature).saturated(cells.value(at));
  }
  return total;
}

Matrix correlation_of(const Matrix& inputs, const Vector& share) {
  // A constant input is then exactly zero.
  const Vector first = inputs.col(0);
  const Matrix covariance = mean_products(centered_rows(shift_rows(inputs, -first), share), share);
  return scale_both(covariance, tabulate(first.size(), [&](Index j) {
                      return 1 / std::sqrt(covariance(j, j) + kTiny);
                    }));
}

// Columns of a design, each with its weight.
struct WeightedDesign {
  Matrix design;
  Vector share;
};

// Merges the samples in each cell of a grid. `slopes` say how fast each row moves a typical
// feature. Most samples have their units all but on or off, so few cells are filled.
WeightedDesign merge_neighbours(const Matrix& design, const Vector& share, const Vector& slopes) {
  const Matrix cells =
      mapped(scale_rows(design, kResolution * slopes), [](double at) { return std::round(at); });
  const auto is_before = [&](Index a, Index b) {
    return std::lexicographical_compare(&cells(0, a), &cells(0, a) + cells.rows(), &cells(0, b),
                                        &cells(0, b) + cells.rows());
  };
  Indices order = first_indices(share.size());
  std::stable_sort(order.begin(), order.end(), is_before);
  Matrix sums = Matrix::Zero(design.rows(), design.cols());
  Vector masses = Vector::Zero(share.size());
  Index last = 0;
  for (Index at = 0; at < length(order); ++at) {
    if (at > 0 && is_before(order[at - 1], order[at])) ++last;
    sums.col(last) += share[order[at]] * design.col(order[at]);
    masses[last] += share[order[at]];
  }
  return {tabulate(sums.rows(), last + 1,
                   [&](Index row, Index at) { return sums(row, at) / (masses[at] + kTiny); }),
          masses.head(last + 1)};
}

// For each row of a design: the root mean square of a unit's non-zero weights to `features`, and
// one for the rows after the units'.
Vector typical_slopes(const Model& model, const Indices& features, Index rows) {
  Vector squares = Vector::Zero(model.units());
  Vector counts = squares;
  for (const Index i : features) {
    for (Index unit = 0; unit < model.units(); ++unit) {
      squares[unit] += square(model.weights(unit, i));
      counts[unit] += model.weights(unit, i) != 0 ? 1 : 0;
    }
  }
  return tabulate(rows, [&](Index row) {
    return row < model.units() ? std::sqrt(squares[row] / (counts[row] + kTiny)) : 1;
  });
}

// For each column f of `factors`, the weighted sum over samples of cumulant(f'design).
template <typename T>
Vector cumulant_sums(const Family& family, const Matrix& factors, const WeightedDesign& samples) {
  const auto& [design, share] = samples;
  const Table<T> left = factors.transpose().cast<T>();
  const Index count = left.rows();
  Vector sums = Vector::Zero(count);
  Table<T> thetas(count, kCachedSamples);
  Table<T> partial(count, 1);
  for (Index first = 0; first < share.size(); first += kCachedSamples) {
    const Index rows = std::min(kCachedSamples, share.size() - first);
    const Table<T> right = design.middleCols(first, rows).cast<T>();
    const Table<T> weights = share.segment(first, rows).cast<T>();
    multiply(Product<T>{count, rows, left.cols(), left.data(), count, right.data(), 1, right.rows(),
                        thetas.data(), count, false});
    family.to_cumulants(thetas.data(), count * rows);
    multiply(Product<T>{count, 1, rows, thetas.data(), count, weights.data(), 1, rows,
                        partial.data(), count, false});
    sums += partial.template cast<double>();
  }
  return sums;
}

Precision precision_for(const Data& data) {
  return data.samples() * data.features() > kManyCells ? Precision::kSingle : Precision::kDouble;
}

}  // namespace

Vector mean_activity(const Problem& problem, const Model& model, Workers& workers) {
  return times(problem.posterior().predict(model, workers, precision_for(problem.data)).means,
               problem.data.share());
}

Describer::Describer(const Problem& problem, Workers& workers)
    : problem_(problem),
      posterior_(problem.posterior()),
      workers_(workers),
      precision_(precision_for(problem.data)),
      fixed_deviances_(problem.data.features()),
      null_deviances_(problem.data.features()) {
  const Data& data = problem.data;
  for (const Index i : problem_.visible.all.gaussian) {
    fixed_deviances_[i] = problem.observed.vv[i] > 0 ? problem.observed.mass[i] : 0;
  }
  for (const Index i : problem_.visible.all.non_gaussian) {
    fixed_deviances_[i] = saturated_deviance(problem, i);
  }
  set_deviances(problem.null_model, Matrix::Zero(problem.hidden->units, data.samples()),
                first_indices(data.features()), null_deviances_);
}

// A feature's natural parameter t is linear in (means, 1, offset, covariates). Its deviance is then
// 2 cumulant(t) - 2zt, and the second terms are one product with the data.
void Describer::set_deviances(const Model& model, const Matrix& means, const Indices& features,
                              Vector& deviances) const {
  const Data& data = problem_.data;
  const VisibleLayer& visible = problem_.visible;
  const Index units = model.units();
  const Covariates& covariates = data.covariates();
  const Index terms = covariates.bias.rows();
  Matrix design = Matrix::Ones(units + (data.has_offset() ? 2 : 1) + terms, data.samples());
  if (terms > 0) design.bottomRows(terms) = covariates.design;
  design.topRows(units) =
      mapped(means, [](double mean) { return std::abs(mean) < kNegligibleMean ? 0 : mean; });
  if (data.has_offset()) design.row(units + 1) = data.offset();
  const Matrix weighted = scale_columns(design, data.share());
  const Matrix second = times_t(weighted, design);
  const Matrix agreement = data.correlate(weighted, workers_, precision_);
  const Indices& summed = visible.all.non_gaussian;
  const WeightedDesign samples =
      precision_ == Precision::kSingle && !summed.empty()
          ? merge_neighbours(design, data.share(), typical_slopes(model, summed, design.rows()))
          : WeightedDesign{design, data.share()};

  const auto fill = [&](const Indices& tile, const Family& family) {
    Matrix factors(design.rows(), length(tile));
    for (Index at = 0; at < length(tile); ++at) {
      const Index i = tile[at];
      factors.col(at).head(units) = model.variance[i] * model.weights.col(i);
      factors(units, at) = model.visible_bias[i];
      if (data.has_offset()) factors(units + 1, at) = visible.offset_gain[i];
      if (terms > 0) factors.col(at).tail(terms) = covariates.bias.col(i);
    }
    const auto sum_cumulants =
        precision_ == Precision::kSingle ? cumulant_sums<float> : cumulant_sums<double>;
    const Vector sums = family.is_gaussian()
                            ? column_sums(times(second, factors).cwiseProduct(factors))
                            : Vector(2 * sum_cumulants(family, factors, samples));
    for (Index at = 0; at < length(tile); ++at) {
      const Index i = tile[at];
      deviances[i] = sums[at] - 2 * factors.col(at).dot(agreement.col(i));
      // A constant Gaussian feature is no part of the model, whatever the offset.
      if (family.is_gaussian() && problem_.observed.vv[i] == 0) {
        deviances[i] = 0;
        continue;
      }
      for (const int row : data.missing_rows(i)) {
        const double link = factors.col(at).dot(design.col(row));
        deviances[i] -= data.share()[row] * 2 * family.cumulant(link);
      }
    }
  };
  workers_.for_ranges(length(features), kDevianceGrain, [&](Range part) {
    const Indices tile = slice(features, part.begin, part.size);
    visible.by_family(tile, [&](const Family& family, Range run) {
      fill(slice(tile, run.begin, run.size), family);
    });
  });
}

Description Describer::describe(const Model& model) const {
  const Data& data = problem_.data;
  const Inference inference = posterior_.predict(model, workers_, precision_);
  const Indices in_use = model.features_in_use();
  const Vector is_live = model.is_live().cast<double>();
  Description description{times(inference.means, data.share()),
                          correlation_of(inference.inputs, data.share()),
                          length(in_use),
                          static_cast<Index>(is_live.sum()),
                          Vector(length(data.blocks())),
                          Vector::Zero(model.units() + 1),
                          0};

  Vector by_feature = null_deviances_;
  set_deviances(model, inference.means, in_use, by_feature);
  by_feature += fixed_deviances_;
  for (Index block = 0; block < length(data.blocks()); ++block) {
    const Range features = data.blocks()[block].features;
    description.deviance[block] = by_feature.segment(features.begin, features.size).sum();
  }

  const Index binary = model.binary_units();
  for (Index sample = 0; sample < data.samples(); ++sample) {
    const auto on =
        static_cast<Index>(inference.modes.col(sample).head(binary).dot(is_live.head(binary)));
    description.units_on[on] += 1;
    if (on == 0) description.dead_examples += data.share()[sample];
  }
  return description;
}

}  // namespace rbmnet
