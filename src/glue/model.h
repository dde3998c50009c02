// A model as R holds it: list(weights, hidden.bias, visible.bias, sd, activity, correlation,
// precision), on the scale of the data. The weights are a features x units dgCMatrix. The sd is NA
// for a feature that is not Gaussian, and zero for a constant Gaussian one.
#ifndef RBMNET_GLUE_MODEL_H
#define RBMNET_GLUE_MODEL_H

#include "core/inference/scorer.h"
#include "core/model/description.h"
#include "glue/convert.h"

namespace rbmnet::glue {

// The slots of the weights' dgCMatrix, which any thread may fill.
struct SparseWeights {
  SparseWeights() = default;
  explicit SparseWeights(const Matrix& weights);

  std::vector<int> starts;
  std::vector<int> rows;
  std::vector<double> values;
};

Model as_model(const Rcpp::List& model, const VisibleLayer& visible);
Rcpp::List wrap_model(const Model& model, const SparseWeights& weights, const VisibleLayer& visible,
                      const Description& description);

Likelihood as_likelihood(const std::string& name);
// As core_loglik() returns them. There is at least one.
Rcpp::List wrap_scores(const std::vector<Score>& scores);

}  // namespace rbmnet::glue

#endif
