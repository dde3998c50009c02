// Deep networks. One crosses as a list of layers, each list(weights = <inputs x units>, bias,
// cardinality = <c(min, max), or NULL for the output>, linear = <a count>), on the scale of
// the standardised features.
#include <string>

#include "core/network/finetune.h"
#include "glue/convert.h"

namespace {

using namespace rbmnet;
using namespace rbmnet::glue;

// From as_samples()'s list, with `center` and `scale` added.
Data as_standardized_data(const Rcpp::List& data) {
  Data result = as_samples(data).data;
  result.standardize(as_finite(data["center"], result.features(), "center"),
                     as_finite(data["scale"], result.features(), "scale"));
  return result;
}

Network as_network(const Rcpp::List& layers, Index inputs) {
  require(layers.size() > 0, "a network must have a layer");
  Network network;
  for (const Rcpp::List given : layers) {
    Layer layer{as_transposed(given["weights"]), {}, Vector::Zero(inputs), {}};
    require(layer.weights.cols() == inputs && layer.weights.size() > 0 && layer.weights.allFinite(),
            "a layer must have finite weights from each unit below");
    inputs = layer.weights.rows();
    layer.bias = as_finite(given["bias"], inputs, "bias");
    if (!Rf_isNull(given["cardinality"])) {
      layer.hidden = as_hidden_layer(inputs, given["cardinality"], Rcpp::as<int>(given["linear"]));
    }
    network.layers.push_back(std::move(layer));
  }
  return network;
}

Rcpp::List wrap_network(Network network) {
  Rcpp::List layers;
  for (Layer& layer : network.layers) {
    layer.recenter(Vector::Zero(layer.center.size()));
    layers.push_back(Rcpp::List::create(Rcpp::Named("weights") = wrap_transposed(layer.weights),
                                        Rcpp::Named("bias") = wrap_vector(layer.bias)));
  }
  return layers;
}

// From list(family, targets = <samples x outputs>, times, strata).
Response as_response(const Rcpp::List& response, Index samples) {
  const std::string name = response["family"];
  const ResponseFamily family = name == "gaussian"      ? ResponseFamily::kGaussian
                                : name == "binomial"    ? ResponseFamily::kBinomial
                                : name == "multinomial" ? ResponseFamily::kMultinomial
                                                        : ResponseFamily::kCox;
  Response result{family, as_transposed(response["targets"]), {}, {}};
  require(result.targets.cols() == samples, "each sample needs a label");
  if (family == ResponseFamily::kCox) {
    result.times = as_finite(response["times"], samples, "times");
    result.strata = as_finite(response["strata"], samples, "strata");
  }
  return result;
}

Rcpp::List wrap_run(const Run& run) {
  return Rcpp::List::create(Rcpp::Named("lambda") = run.lambda,
                            Rcpp::Named("iteration") = static_cast<int>(run.iteration),
                            Rcpp::Named("training") = run.training_loss,
                            Rcpp::Named("validation") = run.validation_loss,
                            Rcpp::Named("is.cut.short") = run.is_cut_short);
}

}  // namespace

Rcpp::List core_network_forward(const Rcpp::List& layers, const Rcpp::List& data, int threads) {
  Workers workers = make_workers(threads);
  const Data samples = as_standardized_data(data);
  const Activations result = as_network(layers, samples.features()).forward(samples, workers);
  return Rcpp::List::create(Rcpp::Named("link") = wrap_transposed(result.links.back()),
                            Rcpp::Named("values") = wrap_transposed(result.values.back()));
}

Rcpp::List core_network_loss(const Rcpp::List& layers, const Rcpp::List& data,
                             const Rcpp::List& response, bool exact_jacobian, int threads) {
  Workers workers = make_workers(threads);
  const Data samples = as_standardized_data(data);
  Network network = as_network(layers, samples.features());
  network.exact_jacobian = exact_jacobian;
  const Activations activations = network.forward(samples, workers);
  const Loss loss = as_response(response, samples.samples())
                        .loss(activations.values.back(), as_vector(data["weights"]));
  network.set_parameters(network.backward(samples, activations, loss.gradient, workers));
  return Rcpp::List::create(Rcpp::Named("value") = loss.value,
                            Rcpp::Named("gradient") = wrap_network(network));
}

Rcpp::List core_finetune(const Rcpp::List& layers, const Rcpp::List& data,
                         const Rcpp::List& response, const Rcpp::List& options,
                         const Rcpp::Function& progress) {
  Workers workers = make_workers(options["threads"]);
  const Data samples = as_standardized_data(data);
  const Response labels = as_response(response, samples.samples());
  Network stack = as_network(layers, samples.features());
  stack.exact_jacobian = options["exact.jacobian"];
  const Training task{samples,
                      labels,
                      as_finite(options["alpha"], layers.size(), "alpha"),
                      as_vector(options["penalty.factor"], samples.features(), "penalty.factor"),
                      as_finite(options["training"], samples.samples(), "training"),
                      as_finite(options["validation"], samples.samples(), "validation"),
                      Rcpp::as<int>(options["patience"]),
                      as_random(options["key"])};
  const FinetuneOptions settings{as_vector(options["lambda"]), Rcpp::as<int>(options["maxit"]),
                                 options["refit"], options["has.few.labels"],
                                 [&](double done) { progress(done); }};
  const FinetuneResult result = finetune(stack, task, settings, workers);
  Rcpp::List runs;
  for (const Run& run : result.runs) runs.push_back(wrap_run(run));
  return Rcpp::List::create(Rcpp::Named("layers") = wrap_network(result.network),
                            Rcpp::Named("frozen") = wrap_run(result.frozen),
                            Rcpp::Named("runs") = runs, Rcpp::Named("is.refit") = result.is_refit,
                            Rcpp::Named("chosen") = static_cast<int>(result.chosen + 1));
}
