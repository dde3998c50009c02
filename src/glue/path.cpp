#include "glue/path.h"

#include "core/model/description.h"
#include "glue/model.h"

namespace rbmnet::glue {
namespace {

constexpr Index kModelsAtOnce = 4;

Model on_data_scale(Model model, const Prepared& prepared) {
  model = prepared.to_data_scale(std::move(model));
  if (!std::isfinite(model.weights.sum() + model.hidden_bias.sum() + model.visible_bias.sum() +
                     model.precision.sum())) {
    throw std::runtime_error(
        "The solver broke down, leaving weights that are not finite. Try a larger lambda, another "
        "seed or another `method` in rbmnet.control().");
  }
  return model;
}

Rcpp::LogicalVector wrap_converged(const Path& path) {
  Rcpp::LogicalVector converged(length(path.points));
  for (Index at = 0; at < converged.size(); ++at) converged[at] = path.points[at].outcome.converged;
  return converged;
}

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
      std::vector<SparseWeights> weights(batch.size());
      std::vector<Description> descriptions(batch.size());
      workers.run(length(batch), [&](Index at) {
        Model model = std::exchange(compact[first + at], {}).expand();
        descriptions[at] = describer.describe(model);
        batch[at] = on_data_scale(std::move(model), prepared);
        weights[at] = SparseWeights(batch[at].weights);
      });
      for (Index at = 0; at < length(batch); ++at) {
        models[first + at] =
            wrap_model(batch[at], weights[at], prepared.problem.visible, descriptions[at]);
        set(first + at, descriptions[at]);
      }
    }
  }

  void set(Index at, const Description& description) {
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
  Rcpp::IntegerVector passes(count);
  for (Index at = 0; at < count; ++at) {
    lambda[at] = path.points[at].lambda;
    passes[at] = static_cast<int>(path.points[at].outcome.passes);
  }
  using Rcpp::Named;
  Rcpp::List result = Rcpp::List::create(
      Named("lambda") = lambda, Named("models") = penalized.models, Named("relaxed") = R_NilValue,
      Named("null") = null.models[0], Named("center") = wrap_vector(prepared.mean),
      Named("scale") = wrap_vector(prepared.sd), Named("converged") = wrap_converged(path),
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

Rcpp::List score_path(const Path& path, const Prepared& prepared, bool is_relaxed,
                      const Scorer& scorer, Workers& workers) {
  const Problem& problem = prepared.problem;
  const CompactModel null(problem.null_model);
  std::vector<const CompactModel*> models{&null};
  for (const PathPoint& point : path.points) models.push_back(&point.model);
  for (Index at = 0; is_relaxed && at < length(path.points); ++at)
    models.push_back(&path.points[at].relaxed);
  std::vector<Score> scores(models.size());
  workers.run(length(models), [&](Index at) {
    scores[at] = scorer.score(on_data_scale(models[at]->expand(), prepared), problem.hidden, [&] {
      return mean_activity(problem, models[at]->expand(), workers);
    });
  });
  Rcpp::List result = wrap_scores(scores);
  result.push_back(wrap_converged(path), "converged");
  return result;
}

}  // namespace rbmnet::glue
