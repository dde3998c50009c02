// The `options` of a fit, from core_options() in R, and its result.
#ifndef RBMNET_GLUE_FIT_H
#define RBMNET_GLUE_FIT_H

#include <climits>
#include <cmath>
#include <string>

#include "core/path/path.h"
#include "glue/convert.h"

namespace rbmnet::glue {

// R's NA is NaN as a number, and zero as a count.
class Options {
 public:
  explicit Options(const Rcpp::List& options) : options_(options) {}
  SEXP raw(const char* name) const {
    return options_.containsElementNamed(name) ? static_cast<SEXP>(options_[name]) : R_NilValue;
  }
  double number(const char* name) const { return Rf_asReal(raw(name)); }
  Index count(const char* name) const {
    if (std::isnan(number(name))) return 0;
    require(0 <= number(name) && number(name) <= INT_MAX,
            std::string("`") + name + "` must be a count");
    return static_cast<Index>(number(name));
  }
  bool flag(const char* name) const { return number(name) != 0; }
  std::string text(const char* name) const { return Rcpp::as<std::string>(raw(name)); }

 private:
  const Rcpp::List& options_;
};

Prepared as_prepared(const Rcpp::List& data, const Options& options, Workers& workers);
PathSettings as_path_settings(const Options& options, const Prepared& prepared);

// What new_rbmnet() takes in R.
Rcpp::List wrap_fit(Path path, const Prepared& prepared, const Options& options, Workers& workers);

}  // namespace rbmnet::glue

#endif
