#include "core/path/evidence.h"

#include <atomic>
#include <cmath>
#include <utility>

namespace rbmnet {
namespace {

constexpr Index kFeaturesPerTask = 32;
// A posterior mean with a smaller sd over the samples is constant.
constexpr double kLeastMeanSd = 1e-6;
// Two units whose means are correlated above 0.95 leave an eigenvalue below this. No regression can
// tell them apart, so they share their coefficient.
constexpr double kLeastEigenvalue = 0.05;
// Ridges on coefficients of standardised terms. The first only keeps least squares defined. The
// second is a prior precision, which keeps log odds finite where a unit separates a feature.
constexpr double kRoundingRidge = 1e-9;
constexpr double kLogOddsPrecision = 0.01;
constexpr int kMostScoringSteps = 50;
constexpr double kLoglikTolerance = 1e-4;

// One feature's regression. Weights count samples, and are zero where the feature is missing.
struct Regression {
  Matrix terms;      // terms x samples: the units' directions, the intercept, and any offset
  Matrix contrasts;  // terms x units: a unit's coefficient is its column times those of the terms
  Vector response;
  Vector weights;

  double residual_freedom() const { return weights.sum() - static_cast<double>(terms.rows()); }
};

// A statistic for each unit of a regression, and the degrees of freedom that they share.
struct Tests {
  Vector statistics;
  double freedom;
};

Tests least_squares(const Regression& problem, double freedom, double least_variance) {
  const Matrix& contrasts = problem.contrasts;
  Matrix gram = mean_products(problem.terms, problem.weights);
  gram.diagonal().array() += kRoundingRidge * problem.weights.sum();
  const Matrix inverse = invert_definite(gram).matrix;
  const Vector weighted = problem.weights.cwiseProduct(problem.response);
  const Vector products = times(problem.terms, weighted);
  const Vector fitted = times(inverse, products);
  const double variance =
      std::max((weighted.dot(problem.response) - fitted.dot(products)) / freedom, least_variance);
  const Matrix spread = times(inverse, contrasts);
  const auto t_value = [&](Index j) {
    return contrasts.col(j).dot(fitted) /
           std::sqrt(variance * contrasts.col(j).dot(spread.col(j)) + kTiny);
  };
  return {tabulate(contrasts.cols(), t_value), freedom};
}

// A generalised linear model, whose natural parameters are `base` plus the regression's.
class LinearModel {
 public:
  LinearModel(const Regression& problem, const Family& family, Vector base)
      : problem_(problem), family_(family), base_(std::move(base)) {}

  struct Fit {
    Vector coefficients;
    Vector thetas;
    double loglik;  // with the prior's
  };

  // Fisher scoring with step halving. A non-empty `contrast` of the coefficients is held at zero.
  Fit maximize(const Vector& contrast) const {
    const Matrix& terms = problem_.terms;
    const Vector& weights = problem_.weights;
    Fit here = at(Vector::Zero(terms.rows()));
    for (int done = 0; done < kMostScoringSteps; ++done) {
      Vector means = here.thetas;
      family_.to_means(means.data(), means.size());
      Matrix information = mean_products(terms, tabulate(means.size(), [&](Index n) {
                                           return weights[n] * family_.variance(means[n]);
                                         }));
      information.diagonal().array() += kLogOddsPrecision;
      const Vector score = times(terms, weights.cwiseProduct(problem_.response - means)) -
                           kLogOddsPrecision * here.coefficients;
      Vector step = solve_symmetric(information, score);
      if (contrast.size() > 0) {
        const Vector along = solve_symmetric(information, contrast);
        step -= along * (contrast.dot(step) / contrast.dot(along));
      }
      for (;; step /= 2) {
        if (!(step.dot(score) > kLoglikTolerance)) return here;
        Fit there = at(here.coefficients + step);
        if (!(there.loglik > here.loglik)) continue;
        here = std::move(there);
        break;
      }
    }
    return here;
  }

 private:
  Fit at(const Vector& coefficients) const {
    const Vector thetas = base_ + times(coefficients.transpose(), problem_.terms).transpose();
    Vector cumulants = thetas;
    family_.to_cumulants(cumulants.data(), cumulants.size());
    return {coefficients, thetas,
            problem_.weights.dot(problem_.response.cwiseProduct(thetas) - cumulants) -
                kLogOddsPrecision * coefficients.squaredNorm() / 2};
  }

  const Regression& problem_;
  const Family& family_;
  Vector base_;
};

// Fractions, such as methylation betas, vary less than counts, so their dispersion is estimated.
Tests likelihood_ratios(const Regression& problem, const Family& family, Vector base) {
  const LinearModel model(problem, family, std::move(base));
  const LinearModel::Fit full = model.maximize({});
  const Vector& values = problem.response;
  double freedom = kInfinity;
  double dispersion = 1;
  if (values != mapped(values, [](double value) { return std::round(value); })) {
    freedom = problem.residual_freedom();
    const double deviance = sum_of(values.size(), [&](Index n) {
      return problem.weights[n] * family.deviance(values[n], full.thetas[n]);
    });
    dispersion = std::max(deviance / freedom, kRoundingRidge);
  }
  const auto signed_root = [&](Index j) {
    const Vector contrast = problem.contrasts.col(j);
    const double gain = std::max(full.loglik - model.maximize(contrast).loglik, 0.0);
    return std::copysign(std::sqrt(2 * gain / dispersion), contrast.dot(full.coefficients));
  };
  return {tabulate(problem.contrasts.cols(), signed_root), freedom};
}

// The factor by which a unit's statistics are too large. A unit fitted to k features of pure noise
// in N samples is their leading principal component. By the Marchenko-Pastur law its statistics
// then have the sd 1 + e, where e = sqrt(N) / (sqrt(N) + sqrt(k)), and the sum of squares
// Q0 = k (1 + e)^2. A stronger unit owes less to any one feature. Its `strength` Q is the sum of
// squares of its weights, each in standard errors, and 1 + e (Q0 / Q)^2 is near the factor that the
// same law gives for a true component of that strength.
double overfit_inflation(double samples, double features, double strength) {
  const double excess = std::sqrt(samples) / (std::sqrt(samples) + std::sqrt(features));
  return 1 + excess * square(std::min(features * square(1 + excess) / (strength + kTiny), 1.0));
}

// Builds the regressions of a model's features on its units.
class Regressor {
 public:
  Regressor(const Problem& problem, const Model& model, Workers& workers)
      : problem_(problem), model_(model), workers_(workers) {
    const Data& data = problem.data;
    const Posterior posterior(data, problem.visible, *problem.hidden,
                              Posterior::Purpose::kPrediction, model);
    links_ = posterior.predict(model, workers).inputs;
    const Matrix means = means_at(links_);
    centre_ = times(means, data.share());
    const Matrix covariance = mean_products(shift_rows(means, -centre_), data.share());
    sd_ = covariance.diagonal().cwiseSqrt();
    const auto is_live = model.is_live();
    varying_ = which(model.units(), [&](Index j) { return is_live[j] && sd_[j] > kLeastMeanSd; });
    correlation_ = scale_both(covariance, sd_.cwiseMax(kLeastMeanSd).cwiseInverse());
    directions_ = directions_of(varying_);
  }

  // Of each unit's posterior mean, over the samples.
  const Vector& sd() const { return sd_; }

  // The units on which a feature is regressed.
  Indices units_for(Index feature) const {
    if (problem_.visible.family(feature).is_gaussian()) return varying_;
    Indices units;
    std::copy_if(varying_.begin(), varying_.end(), std::back_inserter(units),
                 [&](Index j) { return model_.weights(j, feature) != 0; });
    return units;
  }

  Regression regression(Index feature, const Indices& units) const {
    const Data& data = problem_.data;
    Vector response = data.column(feature);
    Vector weights = data.total_weight() * data.share();
    const double usual = problem_.null_mean[feature];
    for (const int row : data.missing_rows(feature)) response[row] = weights[row] = 0;

    // The links as they would be if the feature had its usual value in every sample.
    Matrix links = links_;
    for (Index n = 0; n < links.cols(); ++n)
      links.col(n) -= (response[n] - usual) * model_.weights.col(feature);
    const Matrix means = pick_rows(shift_rows(means_at(std::move(links)), -centre_), units);

    const Matrix directions = units == varying_ ? directions_ : directions_of(units);
    const Index rank = directions.rows();
    const bool has_offset = problem_.visible.offset_gain[feature] != 0;
    Matrix terms = Matrix::Ones(rank + (has_offset ? 2 : 1), data.samples());
    terms.topRows(rank) = times(directions, means);
    if (has_offset) terms.row(rank + 1) = data.offset();
    Matrix contrasts = Matrix::Zero(terms.rows(), length(units));
    contrasts.topRows(rank) = directions;
    return {std::move(terms), std::move(contrasts), std::move(response), std::move(weights)};
  }

 private:
  Matrix means_at(Matrix links) const {
    for (Index at = 0; at < model_.linear_units(); ++at)
      links.row(model_.binary_units() + at) /= model_.precision[at];
    return problem_.hidden->marginals(links, workers_).means;
  }

  // In rows, the combinations of these units' means that the data can tell apart. They are fewer
  // than the units if some are copies, or if a cardinality limit fixes their sum.
  Matrix directions_of(const Indices& units) const {
    if (units.empty()) return {};
    const Spectrum spectrum =
        symmetric_spectrum(pick_rows(pick_columns(correlation_, units), units));
    const Index rank = (spectrum.values.array() > kLeastEigenvalue).count();
    return tabulate(rank, length(units),
                    [&](Index at, Index j) { return spectrum.vectors(j, at) / sd_[units[j]]; });
  }

  const Problem& problem_;
  const Model& model_;
  Workers& workers_;
  Matrix links_;
  // Of the units' posterior means over the samples.
  Vector centre_;
  Vector sd_;
  Matrix correlation_;
  Indices varying_;
  Matrix directions_;  // of those
};

Tests test_feature(const Problem& problem, Index feature, const Regression& regression) {
  const Family& family = problem.visible.family(feature);
  const Covariates& covariates = problem.data.covariates();
  // The trend has been taken out of a Gaussian feature, and its design has an intercept too.
  const Index spent = covariates.has_trend(feature) ? covariates.design.rows() - 1 : 0;
  const double freedom = regression.residual_freedom() - static_cast<double>(spent);
  if (freedom < 1) return {Vector::Zero(regression.contrasts.cols()), kInfinity};
  if (family.is_gaussian())
    return least_squares(regression, freedom, problem.variance_floor[feature]);
  return likelihood_ratios(regression, family, tabulate(problem.data.samples(), [&](Index n) {
                             return problem.at_sample(problem.null_model, n).bias(feature);
                           }));
}

Evidence test_all_units(const Problem& problem, const Model& model, Workers& workers,
                        const std::function<void(double)>& progress) {
  const Regressor regressor(problem, model, workers);
  Evidence evidence{Matrix::Zero(model.units(), model.features()),
                    Vector::Constant(model.features(), kInfinity)};
  std::atomic<Index> done = 0;
  workers.for_ranges(model.features(), kFeaturesPerTask, [&](Range part) {
    for (Index i = part.begin; i < part.end(); ++i) {
      const Indices units = model.uses(i) ? regressor.units_for(i) : Indices();
      if (units.empty()) continue;
      const Tests found = test_feature(problem, i, regressor.regression(i, units));
      evidence.freedom[i] = found.freedom;
      for (Index at = 0; at < length(units); ++at) {
        if (model.weights(units[at], i) != 0)
          evidence.statistics(units[at], i) = found.statistics[at];
      }
    }
    progress(static_cast<double>(done += part.size) / static_cast<double>(model.features()));
  });
  // A weight's standard error is about 1 / sqrt(N var(h) var(v | h)).
  const double samples = problem.data.total_weight();
  const Vector strength = model.unit_strength(model.variance.cwiseMin(problem.null_variance));
  for (Index j = 0; j < model.units(); ++j) {
    const auto features = static_cast<double>((model.weights.row(j).array() != 0).count());
    evidence.statistics.row(j) /=
        overfit_inflation(samples, features, samples * square(regressor.sd()[j]) * strength[j]);
  }
  return evidence;
}

}  // namespace

// A dead unit affects the others only where a cardinality limit makes them compete.
Evidence test_weights(const Problem& problem, const Model& model, Workers& workers,
                      const std::function<void(double)>& progress) {
  const Indices units = model.live_units();
  if (problem.hidden->is_limited() || units.empty() || length(units) == model.units())
    return test_all_units(problem, model, workers, progress);
  Evidence evidence =
      test_all_units(problem.subset(units, first_indices(model.features()), workers),
                     model.given(units, Vector::Zero(model.units())), workers, progress);
  const Matrix of_live =
      std::exchange(evidence.statistics, Matrix::Zero(model.units(), model.features()));
  put_rows(of_live, units, evidence.statistics);
  return evidence;
}

}  // namespace rbmnet
