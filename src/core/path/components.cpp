#include "core/path/components.h"

#include <cmath>

namespace rbmnet {
namespace {

// Both iterations stop at this error: of an eigenvector's residual relative to its eigenvalue, and
// of an entry of the rotation.
constexpr double kComponentTolerance = 1e-4;
constexpr int kMostKrylovSteps = 40;
constexpr int kMostVarimaxSteps = 300;
// Directions beyond those asked for, which speed the convergence of the last of those.
constexpr Index kSpareComponents = 6;
// The products are in single precision, so a smaller share of the largest eigenvalue is rounding.
constexpr double kRankTolerance = 1e-10;
// The burden changes no sample's weight by more than a factor of e to this power.
constexpr double kLargestLogBurden = 5;

Matrix stacked(const Matrix& top, const Matrix& bottom) {
  Matrix both(top.rows() + bottom.rows(), bottom.cols());
  both.topRows(top.rows()) = top;
  both.bottomRows(bottom.rows()) = bottom;
  return both;
}

Vector squared_lengths(const Matrix& rows) { return mean_squares(rows, Vector::Ones(rows.cols())); }

// An orthonormal basis of what `rows` add to the orthonormal rows of `basis`.
Matrix new_directions(Matrix rows, const Matrix& basis) {
  rows = scale_rows(rows, mapped(squared_lengths(rows),
                                 [](double squared) { return 1 / std::sqrt(squared + kTiny); }));
  // The second pass removes the rounding errors that the first has magnified.
  for (int pass = 0; pass < 2 && rows.rows() > 0; ++pass) {
    if (basis.rows() > 0) rows -= times(times_t(rows, basis), basis);
    const Spectrum spectrum = symmetric_spectrum(times_t(rows, rows));
    const Index rank = (spectrum.values.array() > kRankTolerance).count();
    const auto whitening = [&](Index at, Index row) {
      return spectrum.vectors(row, at) / std::sqrt(spectrum.values[at]);
    };
    rows = times(tabulate(rank, rows.rows(), whitening), rows);
  }
  return rows;
}

Matrix random_rows(Index rows, Index columns, Random random) {
  return tabulate(rows, columns, [&](Index, Index) { return random.normal(); });
}

// The samples-by-features matrix R whose components are wanted: the data with weighted rows and
// columns, missing cells at their means, and some variables regressed out. It is never formed.
class Residuals {
 public:
  Residuals(const Problem& problem, const Vector& emphasis, const Matrix& known, Workers& workers)
      : problem_(problem), workers_(workers), row_scale_(problem.data.share().cwiseSqrt()) {
    const Data& data = problem.data;
    const VisibleLayer& visible = problem.visible;
    column_scale_ = tabulate(data.features(), [&](Index i) {
      return std::sqrt(emphasis[i] / problem.null_variance[i]);
    });
    // A rare binary feature is mostly noise, so it is scaled only halfway to unit variance.
    for (const Index i : visible.all.non_gaussian)
      column_scale_[i] *= std::pow(4 * problem.null_variance[i], 0.25);

    // Gaussian features have had their covariates' effects subtracted already.
    Matrix regressors = Matrix::Ones(1, data.samples());
    if (data.covariates().bias.rows() > 0)
      regressors = stacked(regressors, data.covariates().design);
    // A block without the offset may have structure that happens to follow it.
    if (data.has_offset() && (visible.offset_gain.array() != 0).all()) {
      if (visible.all.gaussian.empty()) {
        // The mean and the variance of a rare call are both proportional to exp(offset).
        const Vector burden = mapped(data.offset(), [](double offset) {
          return std::exp(std::clamp(offset, -kLargestLogBurden, kLargestLogBurden));
        });
        regressors = stacked(scale_columns(regressors, burden), regressors.topRows(1));
        row_scale_ = row_scale_.cwiseQuotient(burden.cwiseSqrt());
      }
      regressors = stacked(regressors, data.offset().transpose());
    }
    regressors_ = new_directions(scale_columns(stacked(regressors, known), row_scale_), {});
  }

  // An orthonormal basis of what has been regressed out.
  const Matrix& regressors() const { return regressors_; }

  // loadings * R'
  Matrix to_samples(const Matrix& loadings) const {
    const Matrix scaled = scale_columns(loadings, column_scale_);
    Matrix scores = problem_.data.project(scaled, workers_, Precision::kSingle);
    for (Index i = 0; i < scaled.cols(); ++i) {
      for (const int row : problem_.data.missing_rows(i))
        scores.col(row) += problem_.null_mean[i] * scaled.col(i);
    }
    scores = scale_columns(scores, row_scale_);
    return scores - times(times_t(scores, regressors_), regressors_);
  }

  // scores * R, for scores that are orthogonal to the regressors.
  Matrix to_features(const Matrix& scores) const {
    const Matrix scaled = scale_columns(scores, row_scale_);
    Matrix loadings = problem_.data.correlate(scaled, workers_, Precision::kSingle);
    for (Index i = 0; i < loadings.cols(); ++i) {
      for (const int row : problem_.data.missing_rows(i))
        loadings.col(i) += problem_.null_mean[i] * scaled.col(row);
    }
    return scale_columns(std::move(loadings), column_scale_);
  }

 private:
  const Problem& problem_;
  Workers& workers_;
  Vector row_scale_;
  Vector column_scale_;
  Matrix regressors_;
};

struct Eigenvectors {
  Matrix rows;
  Vector values;
};

// The leading eigenvectors of A = R R', by a restarted block Krylov method. Each step takes the
// best approximations u within a basis (Rayleigh-Ritz), and extends the basis by the residuals
// A u - value * u of those that have not converged. Its pseudo-random start is always the same.
Eigenvectors leading_eigenvectors(const Residuals& residuals, Index count) {
  const Index samples = residuals.regressors().cols();
  const Index block = std::min(count + kSpareComponents, samples);
  Matrix basis(0, samples);
  Matrix image = basis;  // basis * A
  Vector values;
  Matrix errors = random_rows(block, samples, Random(0));
  for (int step = 0; step < kMostKrylovSteps; ++step) {
    const Matrix added = new_directions(errors, stacked(residuals.regressors(), basis));
    if (added.rows() == 0) break;
    basis = stacked(basis, added);
    image = stacked(image, residuals.to_samples(residuals.to_features(added)));
    const Spectrum ritz = symmetric_spectrum(symmetric_part(times_t(basis, image)));
    values = ritz.values.head(std::min(3 * block, basis.rows()));
    const Matrix best = ritz.vectors.leftCols(values.size()).transpose();
    basis = times(best, basis);
    image = times(best, image);

    errors = image - scale_rows(basis, values);
    const Vector sizes = squared_lengths(errors);
    const Indices open = which(std::min(block, values.size()), [&](Index at) {
      return sizes[at] > square(kComponentTolerance * values[at]) &&
             values[at] > kRankTolerance * values[0];
    });
    if (open.empty() || open[0] >= count) break;
    errors = pick_rows(errors, open);
  }
  const Index rank = length(which(std::min(count, values.size()), [&](Index at) {
    return values[at] > kRankTolerance * std::max(values[0], 1.0);
  }));
  return {basis.topRows(rank), values.head(rank)};
}

// (M M')^(-1/2) M is the orthogonal matrix nearest to M.
Matrix nearest_rotation(const Matrix& matrix) {
  const Spectrum spectrum = symmetric_spectrum(times_t(matrix, matrix));
  const Vector inverse_root = mapped(spectrum.values, [&](double value) {
    return 1 / std::sqrt(std::max(value, kRankTolerance * spectrum.values[0] + kTiny));
  });
  return times(mean_products(spectrum.vectors, inverse_root), matrix);
}

}  // namespace

Components leading_components(const Problem& problem, const Vector& emphasis, const Matrix& known,
                              Index count, Workers& workers) {
  const Residuals residuals(problem, emphasis, known, workers);
  const Eigenvectors leading = leading_eigenvectors(residuals, count);
  if (leading.values.size() == 0) return {};
  const Matrix& vectors = leading.rows;
  const Vector sd = leading.values.cwiseSqrt();
  return {scale_columns(scale_rows(vectors, sd), problem.data.share().cwiseSqrt().cwiseInverse()),
          residuals.to_features(scale_rows(vectors, sd.cwiseInverse()))};
}

// For orthonormal rows L the criterion is, up to a constant, the sum of the fourth powers of T L.
// That is convex in T, so it rises at each step to the rotation nearest to its gradient (T L)^3 L'.
Matrix varimax(const Matrix& rows, Workers& workers) {
  constexpr Index kGrain = 512;
  const Index count = rows.rows();
  Matrix rotation = Matrix::Identity(count, count);
  double change = count > 1 ? kInfinity : 0;
  for (int step = 0; step < kMostVarimaxSteps && change > kComponentTolerance; ++step) {
    const Matrix gradient = workers.sum_ranges(
        rows.cols(), kGrain, Matrix(Matrix::Zero(count, count)), [&](Range part, Matrix& sum) {
          const auto tile = rows.middleCols(part.begin, part.size);
          add_times_t(mapped(times(rotation, tile), [](double own) { return cube(own); }), tile,
                      sum);
        });
    const Matrix next = nearest_rotation(gradient);
    change = (next - rotation).cwiseAbs().maxCoeff();
    rotation = next;
  }
  return rotation;
}

Components random_components(const Problem& problem, const Vector& emphasis, Index count,
                             Random random, Workers& workers) {
  const Matrix loadings =
      scale_columns(random_rows(count, problem.data.features(), random), emphasis.cwiseSqrt());
  return {centered_rows(problem.data.project(loadings, workers), problem.data.share()), loadings};
}

}  // namespace rbmnet
