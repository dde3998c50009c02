#include <cmath>
#include <map>
#include <string>

#include "core/description.h"
#include "core/path/path.h"
#include "glue_model.h"

namespace rbmnet::glue {
namespace {

const std::map<std::string, Method>& methods() {
  static const std::map<std::string, Method> by_name{
      {"auto", Method::kAuto}, {"ml", Method::kMl}, {"cd", Method::kCd}, {"pcd", Method::kPcd}};
  return by_name;
}

std::string name_of(Method method) {
  const auto is_it = [&](const auto& entry) { return entry.second == method; };
  return std::find_if(methods().begin(), methods().end(), is_it)->first;
}

// R's NA is NaN as a number, and zero as a count.
class Options {
 public:
  explicit Options(const Rcpp::List& options) : options_(options) {}
  SEXP raw(const char* name) const {
    return options_.containsElementNamed(name) ? static_cast<SEXP>(options_[name]) : R_NilValue;
  }
  double number(const char* name) const { return Rf_asReal(raw(name)); }
  Index count(const char* name) const {
    return std::isnan(number(name)) ? 0 : static_cast<Index>(number(name));
  }
  bool flag(const char* name) const { return number(name) != 0; }
  std::string text(const char* name) const { return Rcpp::as<std::string>(raw(name)); }
  Vector numbers(const char* name) const { return as_vector(raw(name)); }

 private:
  const Rcpp::List& options_;
};

Sparsity as_sparsity(const Options& options, Index features) {
  const double target = options.number("sparsity");
  if (std::isnan(target)) return {};
  const double weight = options.number("sparsity.weight");
  return {target, std::isnan(weight) ? default_sparsity_weight(features) : weight};
}

PathSettings as_path_settings(const Options& options, const Prepared& prepared) {
  PathSettings settings{
      {options.number("alpha"), options.flag("standardize"), options.numbers("penalty.factor"),
       options.numbers("emphasis"), options.numbers("lower.limits"),
       options.numbers("upper.limits")},
      Rcpp::as<std::vector<double>>(options.raw("lambda")),
      options.count("nlambda"),
      options.number("lambda.min.ratio"),
      options.number("dfmax"),
      options.flag("relax"),
      methods().at(options.text("method")),
      options.text("init") == "random",
      {options.number("thresh"), options.count(options.count("epochs") > 0 ? "epochs" : "maxit"),
       false},
      {false, options.text("l1") == "proximal", options.count("cd.steps"), options.count("epochs"),
       options.count("batch.size"), options.number("learning.rate"), options.number("momentum"),
       options.number("thresh"), options.count("maxit")},
      {}};
  if (options.raw("start") != R_NilValue) {
    settings.start = {prepared.to_problem_scale(as_model(options.raw("start"))),
                      options.number("start.lambda")};
  }
  return settings;
}

// The models of a path and their descriptions, on the scale of the data.
struct Report {
  Report(const Prepared& prepared, Index count)
      : models(count),
        deviance(count, length(prepared.problem.data.blocks())),
        units_on(count, prepared.problem.hidden.units + 1),
        dead_examples(count) {}

  void set(Index at, const Model& model, const Prepared& prepared, const Describer& describer) {
    const Description description = describer.describe(model);
    models[at] =
        wrap_model(prepared.to_data_scale(model), prepared.problem.visible, description.activity);
    deviance.row(at) = description.deviance;
    units_on.row(at) = description.units_on;
    dead_examples[at] = description.dead_examples;
  }

  Rcpp::List models;
  Matrix deviance;
  Matrix units_on;
  Vector dead_examples;
};

Rcpp::List wrap_path(Path path, const Prepared& prepared, bool is_relaxed, Workers& workers) {
  const Index count = length(path.points);
  const Describer describer(prepared.problem, workers);
  Report null(prepared, 1);
  Report penalized(prepared, count);
  Report relaxed(prepared, count);
  Rcpp::NumericVector lambda(count);
  Rcpp::LogicalVector converged(count);
  Rcpp::IntegerVector passes(count);
  null.set(0, prepared.problem.null_model, prepared, describer);
  for (Index at = 0; at < count; ++at) {
    const PathPoint point = std::move(path.points[at]);
    penalized.set(at, point.model.expand(), prepared, describer);
    if (is_relaxed) relaxed.set(at, point.relaxed.expand(), prepared, describer);
    lambda[at] = point.lambda;
    converged[at] = point.outcome.converged;
    passes[at] = static_cast<int>(point.outcome.passes);
  }
  using Rcpp::Named;
  Rcpp::List result = Rcpp::List::create(
      Named("lambda") = lambda, Named("models") = penalized.models, Named("relaxed") = R_NilValue,
      Named("null") = null.models[0], Named("center") = wrap_vector(prepared.mean),
      Named("scale") = wrap_vector(prepared.sd), Named("converged") = converged,
      Named("npasses") = passes, Named("deviance") = wrap_transposed(penalized.deviance),
      Named("relaxed.deviance") = R_NilValue,
      Named("null.deviance") = wrap_vector(null.deviance.transpose()),
      Named("method") = name_of(path.method), Named("enumerated") = path.enumerated,
      Named("sparsity.weight") = prepared.problem.sparsity.weight,
      Named("dead.examples") = wrap_vector(penalized.dead_examples),
      Named("units.on") = wrap_transposed(penalized.units_on));
  if (is_relaxed) {
    result["relaxed"] = relaxed.models;
    result["relaxed.deviance"] = wrap_transposed(relaxed.deviance);
  }
  return result;
}

}  // namespace
}  // namespace rbmnet::glue

// `progress` is NULL or function(done, total).
// [[Rcpp::export(rng = false)]]
Rcpp::List core_fit(const Rcpp::List& data, const Rcpp::List& options, SEXP progress) {
  using namespace rbmnet;
  const glue::Options given(options);
  Workers workers = glue::make_workers(static_cast<int>(given.count("threads")));
  Data samples = glue::as_data(data);
  const Sparsity sparsity = glue::as_sparsity(given, samples.features());
  const HiddenLayer hidden =
      glue::as_hidden_layer(given.count("nhidden"), given.raw("cardinality"));
  Prepared prepared = prepare(std::move(samples), hidden, sparsity, workers);
  const PathSettings settings = glue::as_path_settings(given, prepared);
  const auto report = [&](Index done, Index total) {
    if (progress == R_NilValue) return;
    const Rcpp::Function show(progress);
    show(static_cast<int>(done), static_cast<int>(total));
  };
  return glue::wrap_path(
      fit_path(prepared, settings, glue::as_random(given.raw("key")), workers, report), prepared,
      settings.relaxes, workers);
}
