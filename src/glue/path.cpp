#include "glue/path.h"

#include "core/model/description.h"
#include "glue/model.h"

namespace rbmnet::glue {
namespace {

constexpr Index kModelsAtOnce = 4;

// Some models and their descriptions. It frees each model once R has its copy.
struct Report {
  Report(std::vector<CompactModel> compact, const Prepared& prepared, const Describer& describer,
         Workers& workers)
      : models(length(compact)),
        features(length(compact)),
        units(length(compact)),
        deviance(length(compact), length(prepared.problem.data.blocks())),
        units_on(length(compact), prepared.problem.hidden->units + 1),
        dead_examples(length(compact)) {
    for (Index first = 0; first < length(compact); first += kModelsAtOnce) {
      std::vector<Model> batch(std::min(kModelsAtOnce, length(compact) - first));
      std::vector<Description> descriptions(batch.size());
      workers.run(length(batch), [&](Index at) {
        Model model = std::exchange(compact[first + at], {}).expand();
        descriptions[at] = describer.describe(model);
        batch[at] = prepared.to_data_scale(std::move(model));
      });
      for (Index at = 0; at < length(batch); ++at) {
        set(first + at, batch[at], prepared.problem.visible, descriptions[at]);
      }
    }
  }

  void set(Index at, const Model& model, const VisibleLayer& visible,
           const Description& description) {
    models[at] = wrap_model(model, visible, description);
    features[at] = static_cast<int>(description.features);
    units[at] = static_cast<int>(description.units);
    deviance.row(at) = description.deviance;
    units_on.row(at) = description.units_on;
    dead_examples[at] = description.dead_examples;
  }

  Rcpp::List models;
  Rcpp::IntegerVector features;
  Rcpp::IntegerVector units;
  Matrix deviance;
  Matrix units_on;
  Vector dead_examples;
};

}  // namespace

Rcpp::List wrap_path(Path path, const Prepared& prepared, bool is_relaxed, Workers& workers) {
  const Describer describer(prepared.problem, workers);
  const auto report_of = [&](CompactModel PathPoint::*part) {
    std::vector<CompactModel> models;
    models.reserve(path.points.size());
    for (PathPoint& point : path.points) models.push_back(std::move(point.*part));
    return Report(std::move(models), prepared, describer, workers);
  };
  const Report null({CompactModel(prepared.problem.null_model)}, prepared, describer, workers);
  const Report penalized = report_of(&PathPoint::model);

  const Index count = length(path.points);
  Rcpp::NumericVector lambda(count);
  Rcpp::LogicalVector converged(count);
  Rcpp::IntegerVector passes(count);
  for (Index at = 0; at < count; ++at) {
    lambda[at] = path.points[at].lambda;
    converged[at] = path.points[at].outcome.converged;
    passes[at] = static_cast<int>(path.points[at].outcome.passes);
  }
  using Rcpp::Named;
  Rcpp::List result = Rcpp::List::create(
      Named("lambda") = lambda, Named("models") = penalized.models, Named("relaxed") = R_NilValue,
      Named("null") = null.models[0], Named("center") = wrap_vector(prepared.mean),
      Named("scale") = wrap_vector(prepared.sd), Named("converged") = converged,
      Named("npasses") = passes, Named("nfeatures") = penalized.features,
      Named("nunits") = penalized.units, Named("deviance") = wrap_transposed(penalized.deviance),
      Named("relaxed.deviance") = R_NilValue,
      Named("null.deviance") = wrap_vector(null.deviance.transpose()),

      Named("dead.examples") = wrap_vector(penalized.dead_examples),
      Named("units.on") = wrap_transposed(penalized.units_on));
  if (is_relaxed) {
    const Report relaxed = report_of(&PathPoint::relaxed);
    result["relaxed"] = relaxed.models;
    result["relaxed.deviance"] = wrap_transposed(relaxed.deviance);
  }
  return result;
}

}  // namespace rbmnet::glue
