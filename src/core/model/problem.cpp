#include "core/model/problem.h"

namespace rbmnet {

Problem Problem::subset(const Indices& units, const Indices& features, Workers& workers) const {
  const Index binary = length(null_model.binary_among(units));
  Problem part{
      length(features) == data.features() ? data : data.subset(features, workers),
      visible.subset(features),
      length(units) == hidden->units
          ? hidden
          : make_hidden_layer(length(units), 0, std::min(hidden->most, binary),
                              length(units) - binary),
      binary > 0 ? sparsity : nullptr,
      null_model.subset(features).given(units, Vector::Zero(hidden->units)),
      pick(variance_floor, features),
      pick(null_mean, features),
      pick(null_variance, features),
      {pick(observed.mass, features), pick(observed.v, features), pick(observed.vv, features)},
      offsets};
  part.find_missing_patterns();
  return part;
}

double Problem::prior_loss(const Model& model) const {
  const Indices& features = visible.all.non_gaussian;
  double loss = visible.cumulants(features, pick(model.visible_bias, features)).sum();
  for (const Index i : features) loss -= visible.family(i).prior_value() * model.visible_bias[i];
  return loss / data.total_weight();
}

Vector Problem::prior_slopes(const Model& model) const {
  const Indices& features = visible.all.non_gaussian;
  const Matrix means = visible.means(features, pick(model.visible_bias, features));
  Vector slopes = Vector::Zero(model.features());
  for (Index at = 0; at < length(features); ++at) {
    slopes[features[at]] = means(at) - visible.family(features[at]).prior_value();
  }
  return slopes / data.total_weight();
}

void Problem::find_missing_patterns() {
  missing_patterns =
      Posterior::find_patterns(data, visible, *hidden, Posterior::Purpose::kFit, null_model);
}

Posterior Problem::posterior() const { return {data, visible, *hidden, missing_patterns}; }

Matrix Problem::hidden_means(const Model& model, Workers& workers) const {
  const Posterior given = posterior();
  const Matrix inputs = given.observed_inputs(model, workers, Precision::kSingle);
  return given.expect(model, inputs, {}, nullptr, workers).means;
}

}  // namespace rbmnet
