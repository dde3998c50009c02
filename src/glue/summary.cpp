#include "core/model/summary.h"

#include "glue/convert.h"

Rcpp::List core_summarize(const Rcpp::List& data, int threads) {
  using namespace rbmnet;
  Workers workers = glue::make_workers(threads);
  const std::vector<Summary> summaries = summarize_features(glue::as_samples(data).data, workers);
  const Index count = length(summaries);
  Rcpp::NumericVector mass(count), center(count), scale(count), raw_scale(count);
  Rcpp::LogicalVector is_tied(count);
  for (Index at = 0; at < count; ++at) {
    mass[at] = summaries[at].mass;
    center[at] = summaries[at].mean;
    scale[at] = summaries[at].sd;
    raw_scale[at] = summaries[at].raw_sd;
    is_tied[at] = summaries[at].is_tied ? TRUE : FALSE;
  }
  using Rcpp::Named;
  return Rcpp::List::create(Named("mass") = mass, Named("center") = center, Named("scale") = scale,
                            Named("raw.scale") = raw_scale, Named("is.tied") = is_tied);
}
