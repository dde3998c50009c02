#include "glue/fit.h"

#include <cmath>
#include <map>
#include <string>

#include "glue/model.h"
#include "glue/path.h"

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

double sparsity_weight(const Options& options, Index features) {
  const double target = options.number("sparsity");
  if (std::isnan(target)) return 0;
  require(0 < target && target < 1, "`sparsity` must be between 0 and 1");
  const double weight = options.number("sparsity.weight");
  return std::isnan(weight) ? default_sparsity_weight(features, options.count("nhidden")) : weight;
}

SolverSettings as_solver_settings(const Options& options) {
  const auto method = methods().find(options.text("method"));
  require(method != methods().end(), "`method` must name a solver");
  SolverSettings solver;
  solver.method = method->second;
  solver.threshold = options.number("thresh");
  solver.most_iterations = options.count("maxit");
  solver.epochs = options.count("epochs");
  solver.proximal = options.text("l1") == "proximal";
  solver.gibbs_steps = options.count("cd.steps");
  solver.batch_size = options.count("batch.size");
  solver.learning_rate = options.number("learning.rate");
  solver.momentum = options.number("momentum");
  const double calibrate = options.number("calibrate");
  const bool has_default_steps =
      solver.proximal && solver.epochs == 0 && std::isnan(solver.learning_rate);
  solver.calibrates = std::isnan(calibrate) ? has_default_steps : calibrate != 0;
  require(solver.threshold > 0 && solver.most_iterations > 0 && !(solver.momentum >= 1),
          "the solver's settings must come from rbmnet.control()");
  return solver;
}

PenaltySettings as_penalty_settings(const Options& options, Index features) {
  const auto numbers = [&](const char* name) {
    return as_vector(options.raw(name), features, name);
  };
  PenaltySettings penalty{options.number("alpha"),   options.flag("standardize"),
                          numbers("penalty.factor"), numbers("emphasis"),
                          numbers("lower.limits"),   numbers("upper.limits")};
  require(0 <= penalty.alpha && penalty.alpha <= 1 && (penalty.factor.array() >= 0).all() &&
              (penalty.emphasis.array() > 0).all() && (penalty.lower.array() <= 0).all() &&
              (penalty.upper.array() >= 0).all(),
          "the penalty and the limits must be as rbmnet() takes them");
  return penalty;
}

}  // namespace

Prepared as_prepared(const Rcpp::List& data, const Options& options, Workers& workers) {
  Samples samples = as_samples(data);
  const double weight = sparsity_weight(options, samples.data.features());
  return prepare(std::move(samples.data), samples.families,
                 as_hidden_layer(options.count("nhidden"), options.raw("cardinality"),
                                 options.count("linear")),
                 make_sparsity(options.number("sparsity"), weight), workers);
}

PathSettings as_path_settings(const Options& options, const Prepared& prepared) {
  PathSettings settings;
  settings.penalty = as_penalty_settings(options, prepared.problem.data.features());
  settings.solver = as_solver_settings(options);
  settings.lambdas = Rcpp::as<std::vector<double>>(options.raw("lambda"));
  settings.count = options.count("nlambda");
  settings.smallest_ratio = options.number("lambda.min.ratio");
  settings.most_features = options.number("dfmax");
  settings.relaxes = options.flag("relax");
  settings.starts_at_random = options.text("init") == "random";
  const auto is_lambda = [](double lambda) { return std::isfinite(lambda) && lambda >= 0; };
  require(settings.count > 0 &&
              std::all_of(settings.lambdas.begin(), settings.lambdas.end(), is_lambda),
          "`lambda` must be at least 0");
  if (options.raw("start") != R_NilValue) {
    const Model start = as_model(options.raw("start"), prepared.problem.visible);
    require(start.units() == prepared.problem.hidden->units,
            "`weights` must have `nhidden` columns");
    require(start.linear_units() == prepared.problem.hidden->linear,
            "each linear unit needs a `precision`");
    settings.start = {prepared.to_problem_scale(start), options.number("start.lambda")};
  }
  return settings;
}

Rcpp::List wrap_fit(Path path, const Prepared& prepared, const Options& options, Workers& workers) {
  const Method method = path.method;
  Rcpp::List result = wrap_path(std::move(path), prepared, options.flag("relax"), workers);
  result.push_back(name_of(method), "method");
  result.push_back(sparsity_weight(options, prepared.problem.data.features()), "sparsity.weight");
  return result;
}

}  // namespace rbmnet::glue

Rcpp::List core_fit(const Rcpp::List& data, const Rcpp::List& options,
                    const Rcpp::Function& progress) {
  using namespace rbmnet;
  const glue::Options given(options);
  glue::WatchedWork work(static_cast<int>(given.count("threads")), progress);
  Workers& workers = work.workers();
  Prepared prepared = glue::as_prepared(data, given, workers);
  const PathSettings settings = glue::as_path_settings(given, prepared);
  const Random random = glue::as_random(given.raw("key"));
  Path path =
      fit_path(prepared, settings, random, workers, [&](double share) { work.set_done(share); });
  work.show();
  return glue::wrap_fit(std::move(path), prepared, given, workers);
}

Rcpp::List core_fit_and_score(const Rcpp::List& data, const Rcpp::List& options,
                              const Rcpp::List& held_out, const std::string& likelihood,
                              const Rcpp::NumericVector& key) {
  using namespace rbmnet;
  const glue::Options given(options);
  Workers workers = glue::make_workers(static_cast<int>(given.count("threads")));
  Prepared prepared = glue::as_prepared(data, given, workers);
  PathSettings settings = glue::as_path_settings(given, prepared);
  // They change a likelihood only through the prior on the biases of non-Gaussian features.
  settings.fixes_identities = !prepared.problem.visible.all.non_gaussian.empty();
  const glue::Samples others = glue::as_samples(held_out);
  glue::require(others.visible().families == prepared.problem.visible.families,
                "the held-out samples must have the features of the others");
  Path path =
      fit_path(prepared, settings, glue::as_random(given.raw("key")), workers, [](double) {});
  const Scorer scorer(others.data, others.families, glue::as_likelihood(likelihood),
                      glue::as_random(key), workers);
  return glue::score_path(path, prepared, settings.relaxes, scorer, workers);
}
