// A path as R holds it, on the scale of the data.
#ifndef RBMNET_GLUE_PATH_H
#define RBMNET_GLUE_PATH_H

#include "core/inference/scorer.h"
#include "core/path/path.h"
#include "glue/convert.h"

namespace rbmnet::glue {

Rcpp::List wrap_path(Path path, const Prepared& prepared, bool is_relaxed, Workers& workers);

// The scores of the null model, the path and then its refits, and where the path `converged`.
Rcpp::List score_path(const Path& path, const Prepared& prepared, bool is_relaxed,
                      const Scorer& scorer, Workers& workers);

}  // namespace rbmnet::glue

#endif
