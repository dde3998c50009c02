#include <atomic>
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

}  // namespace
}  // namespace rbmnet::glue

Rcpp::List core_fit(const Rcpp::List& data, const Rcpp::List& options,
                    const Rcpp::Function& progress) {
  using namespace rbmnet;
  const glue::Options given(options);
  // Any thread may report progress, but only R's may show it.
  std::atomic<double> done = 0;
  double shown = 0;
  const auto show = [&] {
    if (done != shown) progress(shown = done);
  };
  Workers workers(static_cast<int>(given.count("threads")), [&] {
    Rcpp::checkUserInterrupt();
    show();
  });
  Data samples = glue::as_data(data);
  const Sparsity sparsity = glue::as_sparsity(given, samples.features());
  const HiddenLayer hidden =
      glue::as_hidden_layer(given.count("nhidden"), given.raw("cardinality"));
  Prepared prepared = prepare(std::move(samples), hidden, sparsity, workers);
  const PathSettings settings = glue::as_path_settings(given, prepared);
  Path path = fit_path(prepared, settings, glue::as_random(given.raw("key")), workers,
                       [&](double share) { done = share; });
  show();
  const Method method = path.method;
  Rcpp::List result = glue::wrap_path(std::move(path), prepared, settings.relaxes, workers);
  result.push_back(glue::name_of(method), "method");
  return result;
}
