// What R may call. Rcpp reads only this folder; the definitions are in glue/.
#ifndef RBMNET_EXPORTS_H
#define RBMNET_EXPORTS_H

#include <Rcpp/Lightest>
#include <string>

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix core_hidden_marginals(const Rcpp::NumericMatrix& inputs,
                                          const Rcpp::IntegerVector& cardinality, int threads);

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix core_hidden_sample(const Rcpp::NumericMatrix& inputs,
                                       const Rcpp::IntegerVector& cardinality,
                                       const Rcpp::NumericVector& key, int threads);

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix core_hidden_jvp(const Rcpp::NumericMatrix& inputs,
                                    const Rcpp::NumericMatrix& directions,
                                    const Rcpp::IntegerVector& cardinality, bool exact,
                                    int threads);

// One pass and no copy, where R's own tests would take as long as the recursion.
// [[Rcpp::export(rng = false)]]
bool core_all_below(const Rcpp::NumericVector& values, double size);

// `widest` is 0 for the portable kernels, 1 for AVX2 and 2 for AVX-512. Returns whether the
// processor has that instruction set.
// [[Rcpp::export(rng = false)]]
bool core_limit_instruction_set(int widest);

// `progress` is told the share of the work that is done.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_fit(const Rcpp::List& data, const Rcpp::List& options,
                    const Rcpp::Function& progress);

// list(statistic, df), each with an entry for each of the model's weights, in their stored order.
// `data` are those that it was fitted to.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_test_weights(const Rcpp::List& model, const Rcpp::List& data,
                             const Rcpp::IntegerVector& cardinality, int threads,
                             const Rcpp::Function& progress);

// As core_fit(), for one short model. `cut` is the `start` of `options` with only the weights to
// keep.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_shorten(const Rcpp::List& data, const Rcpp::List& options, const Rcpp::List& cut);

// [[Rcpp::export(rng = false)]]
Rcpp::List core_infer(const Rcpp::List& model, const Rcpp::List& data,
                      const Rcpp::IntegerVector& cardinality, int threads);

// list(loglik = samples x models, se, ess and is.reliable = of the estimate for each model,
// is.bound = for each sample, whether mean field was used). `ess` is NA where the sum was exact.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_loglik(const Rcpp::List& models, const Rcpp::List& data,
                       const Rcpp::IntegerVector& cardinality, const std::string& likelihood,
                       const Rcpp::NumericVector& key, int threads, const Rcpp::Function& progress);

// The same for the null model, the path and then the refits that core_fit() would return, and where
// they `converged`. R is spared the models, which are most of a path's memory.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_fit_and_score(const Rcpp::List& data, const Rcpp::List& options,
                              const Rcpp::List& held_out, const std::string& likelihood,
                              const Rcpp::NumericVector& key);

// [[Rcpp::export(rng = false)]]
Rcpp::List core_simulate(const Rcpp::List& model, const Rcpp::List& blocks,
                         const Rcpp::NumericVector& offsets, const Rcpp::IntegerVector& cardinality,
                         const Rcpp::NumericVector& clamp, const Rcpp::NumericVector& key,
                         int threads);

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector core_hidden_field(const Rcpp::List& model, const Rcpp::List& blocks,
                                      double offset);

// For each feature: list(mass, center, scale, raw.scale, is.tied). See core/model/summary.h.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_summarize(const Rcpp::List& data, int threads);

// Features x terms: the covariates' effects on the biases of one block, under the null model.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix core_bias_effects(const Rcpp::List& data, int threads);

// The hidden biases and precisions that give linear units mean 0 and variance 1, in a model without
// an offset. Nothing if the binary units have too many states to sum over.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_calibrate(const Rcpp::List& model, const Rcpp::List& blocks,
                          const Rcpp::IntegerVector& cardinality, int threads);

// The last layer's link and values.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_network_forward(const Rcpp::List& layers, const Rcpp::List& data, int threads);

// The loss, and its gradient in the shape of the layers.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_network_loss(const Rcpp::List& layers, const Rcpp::List& data,
                             const Rcpp::List& response, bool exact_jacobian, int threads);

// `layers` is the stack without an output. `progress` is a function of the share that is done.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_finetune(const Rcpp::List& layers, const Rcpp::List& data,
                         const Rcpp::List& response, const Rcpp::List& options,
                         const Rcpp::Function& progress);

// The lowest and highest value of each family, by name.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_families();

// Throws unless each of the models is whole, and has this shape.
// [[Rcpp::export(rng = false)]]
void core_check_models(const Rcpp::List& models, const Rcpp::List& blocks, int features, int units,
                       const Rcpp::IntegerVector& cardinality);

// The mean of every feature, given a row of hidden means and perhaps an offset for each sample.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix core_visible_means(const Rcpp::List& model, const Rcpp::List& blocks,
                                       const Rcpp::NumericMatrix& hidden, SEXP offsets);

// Each sample's deviance and squared error over the observed entries of `truth`, which holds the
// features at `columns`. A Gaussian deviance is over the square of its entry of `sd`.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_entry_losses(const Rcpp::List& model, const Rcpp::List& blocks,
                             const Rcpp::NumericMatrix& hidden, SEXP offsets,
                             const Rcpp::IntegerVector& columns, const Rcpp::NumericMatrix& truth,
                             const Rcpp::NumericVector& sd);

#endif
