// A model as R holds it: list(weights, hidden.bias, visible.bias, sd, activity), on the scale of
// the data. The weights are a features x units dgCMatrix. The sd is NA for a binomial feature, and
// zero for a constant Gaussian one.
#ifndef RBMNET_GLUE_MODEL_H
#define RBMNET_GLUE_MODEL_H

#include "core/visible/layer.h"
#include "glue/convert.h"

namespace rbmnet::glue {

Model as_model(const Rcpp::List& model);
Rcpp::List wrap_model(const Model& model, const VisibleLayer& visible, const Vector& activity);

}  // namespace rbmnet::glue

#endif
