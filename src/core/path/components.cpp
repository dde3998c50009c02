#include "core/path/components.h"

#include <cmath>

namespace rbmnet {
namespace {

// Randomised subspace iteration (Halko et al., 2011), with its usual oversampling.
constexpr Index kSpareComponents = 6;
constexpr int kPowerIterations = 6;
constexpr int kMostVarimaxSteps = 40;
constexpr Index kVarimaxGrain = 512;
// Squared lengths below these, relative and absolute, are rounding errors.
constexpr double kRankTolerance = 1e-13;
constexpr double kRoundingNoise = 1e-14;
// No sample's weight in the components differs from the usual by more than e to this power.
constexpr double kLargestLogBurden = 5;

// An orthonormal basis of the rows, the largest directions first, without those below `noise`.
Matrix orthonormal_rows(const Matrix& rows, double noise = 0) {
  if (rows.rows() == 0) return rows;
  const Spectrum spectrum = symmetric_spectrum(times_t(rows, rows));
  const double least = std::max(noise, kRankTolerance * spectrum.values[0]);
  const Index rank =
      length(which(rows.rows(), [&](Index at) { return spectrum.values[at] > least; }));
  const auto whitening = [&](Index at, Index row) {
    return spectrum.vectors(row, at) / std::sqrt(spectrum.values[at]);
  };
  return times(tabulate(rank, rows.rows(), whitening), rows);
}

// The data with weighted rows and columns, missing cells at their means, and some covariates
// regressed out.
class Residuals {
 public:
  Residuals(const Problem& problem, const Vector& emphasis, const Matrix& known, Workers& workers)
      : problem_(problem), workers_(workers), row_scale_(problem.data.share().cwiseSqrt()) {
    const Data& data = problem.data;
    const VisibleLayer& visible = problem.visible;
    // Rare binary features count for less than their standardised size, which is mostly noise.
    column_scale_ = tabulate(data.features(), [&](Index i) {
      return std::sqrt(emphasis[i] / problem.null_variance[i]);
    });
    // A block without the offset may have structure that happens to follow it.
    const bool all_follow_offset = (visible.offset_gain.array() != 0).all();
    for (const Index i : visible.all.non_gaussian) {
      column_scale_[i] *= std::pow(4 * problem.null_variance[i], 0.25);
    }
    // Gaussian features have lost their trend already.
    const Index terms = data.covariates().bias.rows();
    Matrix covariates = Matrix::Zero(known.rows() + 3 + terms, data.samples());
    if (terms > 0) covariates.middleRows(3, terms) = data.covariates().design;
    covariates.bottomRows(known.rows()) = known;
    covariates.row(0).setOnes();
    if (all_follow_offset) covariates.row(1) = data.offset();
    if (all_follow_offset && visible.all.gaussian.empty()) {
      for (Index row = 0; row < data.samples(); ++row) {
        const double burden =
            std::exp(std::clamp(data.offset()[row], -kLargestLogBurden, kLargestLogBurden));
        covariates(2, row) = burden;
        for (Index term = 0; term < terms; ++term) covariates(3 + term, row) *= burden;
        row_scale_[row] /= std::sqrt(burden);
      }
    }
    covariates_ = orthonormal_rows(scale_columns(covariates, row_scale_));
  }

  Matrix to_samples(const Matrix& loadings) const {
    const Matrix scaled = scale_columns(loadings, column_scale_);
    Matrix scores = problem_.data.project(scaled, workers_, Precision::kSingle);
    for (Index i = 0; i < scaled.cols(); ++i) {
      for (const int row : problem_.data.missing_rows(i))
        scores.col(row) += problem_.null_mean[i] * scaled.col(i);
    }
    scores = scale_columns(scores, row_scale_);
    return scores - times(times_t(scores, covariates_), covariates_);
  }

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
  Matrix covariates_;
};

}  // namespace

Matrix random_normals(Index rows, Index columns, Random& random) {
  Matrix normals(rows, columns);
  for (Index at = 0; at < normals.size(); ++at) normals(at) = random.normal();
  return normals;
}

Components leading_components(const Problem& problem, const Vector& emphasis, const Matrix& known,
                              Index count, Random random, Workers& workers) {
  const Data& data = problem.data;
  const Residuals residuals(problem, emphasis, known, workers);
  Matrix loadings(std::min(count + kSpareComponents, data.features()), data.features());
  for (Index at = 0; at < loadings.size(); ++at) loadings(at) = random.uniform() - 0.5;
  for (int iteration = 0; iteration < kPowerIterations; ++iteration) {
    const Matrix basis = orthonormal_rows(residuals.to_samples(loadings), kRoundingNoise);
    if (basis.rows() == 0) return {basis, Matrix(0, data.features())};
    loadings = residuals.to_features(basis);
  }
  loadings = orthonormal_rows(loadings, kRoundingNoise);
  loadings = loadings.topRows(std::min(count, loadings.rows())).eval();
  Matrix scores =
      scale_columns(residuals.to_samples(loadings),
                    mapped(data.share(), [](double own) { return 1 / std::sqrt(own); }));
  const Vector skew = times(mapped(scores, cube), data.share());
  for (Index at = 0; at < skew.size(); ++at) {
    if (skew[at] >= 0) continue;
    scores.row(at) *= -1;
    loadings.row(at) *= -1;
  }
  return {scores, loadings};
}

Matrix nearest_rotation(const Matrix& matrix) {
  const Spectrum spectrum = symmetric_spectrum(times_t(matrix, matrix));
  const Vector inverse_root = mapped(spectrum.values, [&](double value) {
    return 1 / std::sqrt(std::max(value, kRoundingNoise * spectrum.values[0] + kTiny));
  });
  return times(mean_products(spectrum.vectors, inverse_root), matrix);
}

Matrix varimax_rotation(const Matrix& rows, const Vector& column_weights, Workers& workers) {
  const Index count = rows.rows();
  const Matrix second = mean_products(rows, column_weights);
  Matrix rotation = Matrix::Identity(count, count);
  for (int step = 0; step < kMostVarimaxSteps && count > 1; ++step) {
    Matrix gradient =
        workers.sum_ranges(rows.cols(), kVarimaxGrain, Matrix(Matrix::Zero(count, count)),
                           [&](Range part, Matrix& sum) {
                             const auto tile = rows.middleCols(part.begin, part.size);
                             Matrix cubes = times(rotation, tile);
                             for (Index at = 0; at < part.size; ++at) {
                               const double weight = column_weights[part.begin + at];
                               for (Index row = 0; row < count; ++row)
                                 cubes(row, at) = cube(cubes(row, at)) * weight;
                             }
                             add_times_t(cubes, tile, sum);
                           });
    const Matrix turned = times(rotation, second);
    gradient -= scale_rows(turned, times_t(turned, rotation).diagonal());
    if (gradient.isZero(0)) break;
    const Matrix next = nearest_rotation(gradient);
    const bool has_settled = (next - rotation).cwiseAbs().maxCoeff() < kSettledRotation;
    rotation = next;
    if (has_settled) break;
  }
  return rotation;
}

}  // namespace rbmnet
