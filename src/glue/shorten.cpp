#include "core/path/shorten.h"

#include "core/path/evidence.h"
#include "glue/fit.h"
#include "glue/model.h"

Rcpp::List core_test_weights(const Rcpp::List& model, const Rcpp::List& data,
                             const Rcpp::IntegerVector& cardinality, int threads,
                             const Rcpp::Function& progress) {
  using namespace rbmnet;
  glue::WatchedWork work(threads, progress);
  Workers& workers = work.workers();
  glue::Samples samples = glue::as_samples(data);
  const Model given = glue::as_model(model, samples.visible());
  const Prepared prepared =
      prepare(std::move(samples.data), samples.families,
              glue::as_hidden_layer(given.units(), cardinality, given.linear_units()), {}, workers);
  const Evidence evidence = test_weights(prepared.problem, prepared.to_problem_scale(given),
                                         workers, [&](double share) { work.set_done(share); });
  work.set_done(1);
  work.show();

  const Columns cells = glue::as_sparse(model["weights"], "weights").columns;
  Rcpp::NumericVector statistic(cells.starts[given.units()]);
  Rcpp::NumericVector freedom(statistic.size());
  for (Index unit = 0; unit < given.units(); ++unit) {
    for (int at = cells.starts[unit]; at < cells.starts[unit + 1]; ++at) {
      statistic[at] = evidence.statistics(unit, cells.rows[at]);
      freedom[at] = evidence.freedom[cells.rows[at]];
    }
  }
  return Rcpp::List::create(Rcpp::Named("statistic") = statistic, Rcpp::Named("df") = freedom);
}

Rcpp::List core_shorten(const Rcpp::List& data, const Rcpp::List& options, const Rcpp::List& cut) {
  using namespace rbmnet;
  const glue::Options given(options);
  Workers workers = glue::make_workers(static_cast<int>(given.count("threads")));
  Prepared prepared = glue::as_prepared(data, given, workers);
  const PathSettings settings = glue::as_path_settings(given, prepared);
  const Model kept = prepared.to_problem_scale(glue::as_model(cut, prepared.problem.visible));
  glue::require(settings.start && settings.start->model.units() == kept.units(),
                "a cut model needs the model that it was cut from");
  Path path = shorten(prepared, settings, kept.weights, workers);
  return glue::wrap_fit(std::move(path), prepared, given, workers);
}
