#include "glue/model.h"

#include <string>

#include "core/inference/simulation.h"
#include "core/model/calibration.h"
#include "core/model/effects.h"
#include "core/model/posterior.h"

namespace rbmnet::glue {
namespace {

Rcpp::S4 wrap_weights(const SparseWeights& weights, Index features) {
  const auto& [starts, rows, values] = weights;
  Rcpp::S4 matrix("dgCMatrix");
  matrix.slot("Dim") =
      Rcpp::IntegerVector::create(static_cast<int>(features), static_cast<int>(length(starts) - 1));
  matrix.slot("p") = Rcpp::IntegerVector(starts.begin(), starts.end());
  matrix.slot("i") = Rcpp::IntegerVector(rows.begin(), rows.end());
  matrix.slot("x") = Rcpp::NumericVector(values.begin(), values.end());
  return matrix;
}

// From list(list(family, nfeatures, has.offset), ...).
VisibleLayer as_visible_layer(const Rcpp::List& layout, Index features) {
  Blocks blocks;
  std::vector<const Family*> families;
  Index total = 0;
  for (const Rcpp::List block : layout) {
    const int count = block["nfeatures"];
    require(count >= 0, "a block must have features");
    blocks.push_back({{total, count}, block["has.offset"]});
    families.push_back(&family_named(block["family"]));
    total += count;
  }
  require(total == features, "the blocks must have a feature for each visible bias");
  return {blocks, families, Vector::Ones(features)};
}

// Of the linear units. R has NA for the binary ones before them.
Vector as_precision(const Rcpp::List& model, Index units) {
  const Vector all = as_vector(model["precision"], units, "precision");
  Vector precision = all.tail(units - all.array().isNaN().count());
  require(precision.allFinite() && (precision.array() > 0).all(),
          "`precision` must be NA for the binary units, and positive for those after them");
  return precision;
}

// A model whose parts agree, with its weights still sparse.
struct StoredModel {
  StoredModel(const Rcpp::List& model, const VisibleLayer& visible)
      : weights(as_sparse(model["weights"], "weights")),
        hidden_bias(as_finite(model["hidden.bias"], weights.cols, "hidden.bias")),
        visible_bias(as_finite(model["visible.bias"], length(visible.families), "visible.bias")),
        sd(as_vector(model["sd"], visible_bias.size(), "sd")),
        precision(as_precision(model, weights.cols)) {
    require(weights.rows == visible_bias.size(), "`weights` must have a row for each feature");
    const Index count = weights.columns.starts[weights.cols];
    require(Eigen::Map<const Vector>(weights.columns.values, count).allFinite(),
            "`weights` must be finite");
    bool is_valid = true;
    for (Index i = 0; i < sd.size(); ++i) {
      is_valid = is_valid && (visible.family(i).is_gaussian() ? std::isfinite(sd[i]) && sd[i] >= 0
                                                              : std::isnan(sd[i]));
    }
    for (Index at = 0; at < count; ++at) {
      is_valid = is_valid && (sd[weights.columns.rows[at]] != 0 || weights.columns.values[at] == 0);
    }
    require(is_valid,
            "`sd` must be positive for a Gaussian feature that varies, and otherwise 0 or NA");
    const int* const rows = weights.columns.rows;
    require(std::none_of(rows + weights.columns.starts[weights.cols - precision.size()],
                         rows + count, [&](int feature) { return std::isnan(sd[feature]); }),
            "linear units must have weights to Gaussian features only");
  }

  // It calls nothing of R's, so any thread may.
  Model expand() const {
    const auto& [features, units, columns] = weights;
    Model model{{Matrix::Zero(units, features), visible_bias, sd.isNaN().select(1.0, sd.square())},
                hidden_bias,
                precision};
    for (Index unit = 0; unit < units; ++unit) {
      for (int at = columns.starts[unit]; at < columns.starts[unit + 1]; ++at)
        model.weights(unit, columns.rows[at]) = columns.values[at];
    }
    return model;
  }

  SparseMatrix weights;
  Vector hidden_bias;
  Vector visible_bias;
  Eigen::ArrayXd sd;
  Vector precision;
};

// For the work in which a cardinality limit plays no part.
Fitted as_fitted(const Rcpp::List& model, const Rcpp::List& blocks) {
  Fitted fitted;
  fitted.visible = as_visible_layer(blocks, Rf_xlength(model["visible.bias"]));
  fitted.model = as_model(model, fitted.visible);
  fitted.visible.leave_out_constants(fitted.model);
  fitted.activity = as_finite(model["activity"], fitted.model.units(), "activity");
  return fitted;
}

Fitted as_fitted(const Rcpp::List& model, const Rcpp::List& blocks,
                 const Rcpp::IntegerVector& cardinality) {
  Fitted fitted = as_fitted(model, blocks);
  fitted.hidden = as_hidden_layer(fitted.model.units(), cardinality, fitted.model.linear_units());
  return fitted;
}

void require_proper(const Model& model, VisibleLayer visible, Workers& workers) {
  if (model.linear_units() == 0) return;
  visible.leave_out_constants(model);
  require(LinearPart(quadratic_energy(model, {model, visible, 0}, workers), model.precision)
              .is_proper(),
          "`precision` must be large enough for the weights");
}

Rcpp::NumericVector wrap_precision(const Model& model) {
  Vector all = Vector::Constant(model.units(), NA_REAL);
  all.tail(model.linear_units()) = model.precision;
  return wrap_vector(all);
}

// Samples x columns: the natural parameters of some features, given the samples' hidden means.
Matrix thetas_of(const Fitted& fitted, const Rcpp::NumericMatrix& hidden, SEXP offsets,
                 const Indices& columns) {
  require(hidden.ncol() == fitted.model.units(), "each unit needs a hidden mean");
  const Machine machine{fitted.model, fitted.visible, 0};
  Matrix thetas = times(Eigen::Map<const Matrix>(hidden.begin(), hidden.nrow(), hidden.ncol()),
                        pick_columns(fitted.model.weights, columns) *
                            pick(fitted.model.variance, columns).asDiagonal());
  thetas.rowwise() += machine.biases(columns).transpose();
  if (Rf_xlength(offsets) > 0)
    add_times_t(as_finite(offsets, hidden.nrow(), "offset"),
                pick(fitted.visible.offset_gain, columns), thetas);
  return thetas;
}

}  // namespace

Model as_model(const Rcpp::List& model, const VisibleLayer& visible) {
  return StoredModel(model, visible).expand();
}

SparseWeights::SparseWeights(const Matrix& weights) : starts(weights.rows() + 1) {
  const Index units = weights.rows();
  const Indices used =
      which(weights.cols(), [&](Index i) { return !are_zeros(&weights(0, i), units); });
  for (const Index feature : used) {
    const double* own = &weights(0, feature);
    for (Index unit = 0; unit < units; ++unit) starts[unit + 1] += own[unit] != 0 ? 1 : 0;
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  rows.resize(starts.back());
  values.resize(starts.back());
  // Zeros fall at random, so each goes without a branch to the place of the unit's next weight.
  std::vector<int> next = starts;
  for (const Index feature : used) {
    const double* own = &weights(0, feature);
    for (Index unit = 0; unit < units; ++unit) {
      const int at = next[unit];
      if (at == starts[unit + 1]) continue;
      rows[at] = static_cast<int>(feature);
      values[at] = own[unit];
      next[unit] = at + (own[unit] != 0 ? 1 : 0);
    }
  }
}

Rcpp::List wrap_model(const Model& model, const SparseWeights& weights, const VisibleLayer& visible,
                      const Description& description) {
  Rcpp::NumericVector sd = wrap_vector(model.variance.cwiseSqrt());
  for (const Index feature : visible.all.non_gaussian) sd[feature] = NA_REAL;
  return Rcpp::List::create(Rcpp::Named("weights") = wrap_weights(weights, model.features()),
                            Rcpp::Named("hidden.bias") = wrap_vector(model.hidden_bias),
                            Rcpp::Named("visible.bias") = wrap_vector(model.visible_bias),
                            Rcpp::Named("sd") = sd,
                            Rcpp::Named("activity") = wrap_vector(description.activity),
                            Rcpp::Named("correlation") = wrap_transposed(description.correlation),
                            Rcpp::Named("precision") = wrap_precision(model));
}

Likelihood as_likelihood(const std::string& name) {
  if (name == "exact") return Likelihood::kExact;
  return name == "ais" ? Likelihood::kAnnealed : Likelihood::kAuto;
}

Rcpp::List wrap_scores(const std::vector<Score>& scores) {
  const int count = static_cast<int>(scores.size());
  const int samples = static_cast<int>(scores[0].loglik.size());
  Rcpp::NumericMatrix loglik(samples, count);
  Rcpp::NumericVector errors(count);
  Rcpp::NumericVector sizes(count);
  Rcpp::LogicalVector is_reliable(count);
  Rcpp::LogicalVector is_bound(samples);
  for (Index at = 0; at < count; ++at) {
    const auto& [values, worst, approximated] = scores[at];
    std::copy_n(values.data(), samples, loglik.begin() + at * samples);
    errors[at] = worst.standard_error;
    sizes[at] = std::isnan(worst.effective_size) ? NA_REAL : worst.effective_size;
    is_reliable[at] = worst.is_reliable;
    for (const Index sample : approximated) is_bound[sample] = TRUE;
  }
  return Rcpp::List::create(Rcpp::Named("loglik") = loglik, Rcpp::Named("se") = errors,
                            Rcpp::Named("ess") = sizes, Rcpp::Named("is.reliable") = is_reliable,
                            Rcpp::Named("is.bound") = is_bound);
}

}  // namespace rbmnet::glue

using namespace rbmnet;
using namespace rbmnet::glue;

Rcpp::List core_infer(const Rcpp::List& model, const Rcpp::List& data,
                      const Rcpp::IntegerVector& cardinality, int threads) {
  Workers workers = make_workers(threads);
  const Samples given = as_samples(data);
  const Data& samples = given.data;
  const VisibleLayer visible = given.visible();
  const Model machine = as_model(model, visible);
  const Hidden hidden = as_hidden_layer(machine.units(), cardinality, machine.linear_units());
  if (samples.has_missing()) require_proper(machine, visible, workers);
  const Posterior posterior(samples, visible, *hidden, Posterior::Purpose::kPrediction, machine);
  const Inference inference = posterior.predict(machine, workers);
  Rcpp::LogicalVector is_bound(samples.samples());
  for (const Index sample : posterior.approximated_samples()) is_bound[sample] = TRUE;
  const Vector free_energy =
      -inference.log_normalizer - observed_energy(machine, samples, visible, workers);
  return Rcpp::List::create(Rcpp::Named("link") = wrap_transposed(inference.inputs),
                            Rcpp::Named("response") = wrap_transposed(inference.means),
                            Rcpp::Named("state") = wrap_transposed(inference.modes),
                            Rcpp::Named("free.energy") = wrap_vector(free_energy),
                            Rcpp::Named("is.bound") = is_bound);
}

Rcpp::NumericMatrix core_bias_effects(const Rcpp::List& data, int threads) {
  Workers workers = make_workers(threads);
  Samples given = as_samples(data);
  require(given.families.size() == 1 && given.data.covariates().has_strata(),
          "effects are for one block with strata");
  return wrap_transposed(bias_effects(std::move(given.data), *given.families[0], workers));
}

Rcpp::List core_loglik(const Rcpp::List& models, const Rcpp::List& data,
                       const Rcpp::IntegerVector& cardinality, const std::string& likelihood,
                       const Rcpp::NumericVector& key, int threads,
                       const Rcpp::Function& progress) {
  WatchedWork work(threads, progress);
  const Samples given = as_samples(data);
  const VisibleLayer visible = given.visible();
  std::vector<StoredModel> stored;
  std::vector<Hidden> layers;
  std::vector<Vector> activities;
  for (const Rcpp::List model : models) {
    const StoredModel& own = stored.emplace_back(model, visible);
    layers.push_back(as_hidden_layer(own.weights.cols, cardinality, own.precision.size()));
    activities.push_back(as_finite(model["activity"], own.weights.cols, "activity"));
  }
  require(!stored.empty(), "there must be a model to score");
  const Scorer scorer(given.data, given.families, as_likelihood(likelihood), as_random(key),
                      work.workers());
  std::vector<Score> scores(stored.size());
  std::atomic<Index> done = 0;
  work.workers().run(length(stored), [&](Index at) {
    Model model = stored[at].expand();
    require_proper(model, visible, work.workers());
    scores[at] = scorer.score(std::move(model), layers[at], [&] { return activities[at]; });
    work.set_done(static_cast<double>(++done) / static_cast<double>(stored.size()));
  });
  work.set_done(1);
  work.show();
  return wrap_scores(scores);
}

Rcpp::List core_simulate(const Rcpp::List& model, const Rcpp::List& blocks,
                         const Rcpp::NumericVector& offsets, const Rcpp::IntegerVector& cardinality,
                         const Rcpp::NumericVector& clamp, const Rcpp::NumericVector& key,
                         int threads) {
  Workers workers = make_workers(threads);
  const Fitted fitted = as_fitted(model, blocks, cardinality);
  require_proper(fitted.model, fitted.visible, workers);
  Random random = as_random(key);
  const Matrix hidden =
      draw_hidden(fitted, as_finite(offsets, offsets.size(), "offset"),
                  as_vector(clamp, fitted.model.units(), "hidden"), random.split(), workers);
  const Matrix visible = draw_visible(fitted, as_vector(offsets), hidden, random, workers);
  return Rcpp::List::create(Rcpp::Named("visible") = wrap_transposed(visible),
                            Rcpp::Named("hidden") = wrap_transposed(hidden));
}

Rcpp::NumericVector core_hidden_field(const Rcpp::List& model, const Rcpp::List& blocks,
                                      double offset) {
  const Fitted fitted = as_fitted(model, blocks);
  return wrap_vector(visible_field({fitted.model, fitted.visible, offset}, fitted.activity));
}

Rcpp::List core_calibrate(const Rcpp::List& model, const Rcpp::List& blocks,
                          const Rcpp::IntegerVector& cardinality, int threads) {
  Workers workers = make_workers(threads);
  Fitted fitted = as_fitted(model, blocks, cardinality);
  if (!expectation_for_fit(*fitted.hidden).is_exact()) return {};
  calibrate(fitted.model, fitted.visible, {{Vector::Zero(1), Vector::Ones(1)}, {kNoStratum}},
            fitted.hidden->all_states(), workers);
  return Rcpp::List::create(Rcpp::Named("hidden.bias") = wrap_vector(fitted.model.hidden_bias),
                            Rcpp::Named("precision") = wrap_precision(fitted.model));
}

void core_check_models(const Rcpp::List& models, const Rcpp::List& blocks, int features, int units,
                       const Rcpp::IntegerVector& cardinality) {
  const VisibleLayer visible = as_visible_layer(blocks, features);
  for (const Rcpp::List model : models) {
    const StoredModel stored(model, visible);
    require(stored.weights.cols == units, "`weights` must have a column for each unit");
    as_hidden_layer(units, cardinality, stored.precision.size());
    as_finite(model["activity"], units, "activity");
  }
}

Rcpp::NumericMatrix core_visible_means(const Rcpp::List& model, const Rcpp::List& blocks,
                                       const Rcpp::NumericMatrix& hidden, SEXP offsets) {
  const Fitted fitted = as_fitted(model, blocks);
  const Indices all = first_indices(fitted.model.features());
  const Matrix means = fitted.visible.means(all, thetas_of(fitted, hidden, offsets, all));
  return {hidden.nrow(), static_cast<int>(means.cols()), means.data()};
}

Rcpp::List core_entry_losses(const Rcpp::List& model, const Rcpp::List& blocks,
                             const Rcpp::NumericMatrix& hidden, SEXP offsets,
                             const Rcpp::IntegerVector& columns, const Rcpp::NumericMatrix& truth,
                             const Rcpp::NumericVector& sd) {
  const Fitted fitted = as_fitted(model, blocks);
  require(truth.nrow() == hidden.nrow() && truth.ncol() == columns.size() &&
              sd.size() == columns.size(),
          "each entry needs a sample and a feature");
  Indices features;
  for (const int column : columns) features.push_back(Index{column} - 1);
  require(std::all_of(features.begin(), features.end(),
                      [&](Index i) { return 0 <= i && i < fitted.model.features(); }),
          "a column must be a feature");
  const Matrix thetas = thetas_of(fitted, hidden, offsets, features);
  const Eigen::Map<const Matrix> values(truth.begin(), thetas.rows(), thetas.cols());
  Vector deviance = Vector::Zero(thetas.rows());
  Vector squares = deviance;
  for (Index at = 0; at < thetas.cols(); ++at) {
    const Family& family = fitted.visible.family(features[at]);
    const double dispersion = family.is_gaussian() ? sd[at] * sd[at] : 1;
    for (Index row = 0; row < thetas.rows(); ++row) {
      if (std::isnan(values(row, at))) continue;
      deviance[row] += family.deviance(values(row, at), thetas(row, at)) / dispersion;
      squares[row] += std::pow(values(row, at) - family.mean(thetas(row, at)), 2);
    }
  }
  return Rcpp::List::create(Rcpp::Named("deviance") = wrap_vector(deviance),
                            Rcpp::Named("squares") = wrap_vector(squares));
}
