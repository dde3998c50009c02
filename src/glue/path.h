// A path as R holds it, on the scale of the data.
#ifndef RBMNET_GLUE_PATH_H
#define RBMNET_GLUE_PATH_H

#include "core/path/path.h"
#include "glue/convert.h"

namespace rbmnet::glue {

Rcpp::List wrap_path(Path path, const Prepared& prepared, bool is_relaxed, Workers& workers);

}  // namespace rbmnet::glue

#endif
