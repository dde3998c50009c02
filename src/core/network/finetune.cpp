#include "core/network/finetune.h"

#include <algorithm>

#include "core/network/readout.h"
#include "core/network/soften.h"

namespace rbmnet {
namespace {

double least_loss(const Run& run) {
  return (run.validation_loss.empty() ? run.training_loss : run.validation_loss)[run.iteration];
}

Index best_of(const std::vector<Run>& runs) {
  const auto is_better = [](const Run& a, const Run& b) { return least_loss(a) < least_loss(b); };
  return std::min_element(runs.begin(), runs.end(), is_better) - runs.begin();
}

// A lambda of 1 / N is a prior of unit scale on each weight, whatever the number of samples.
Vector default_lambdas(const Training& task) {
  const Vector multiples =
      task.validates() ? (Vector(5) << 9, 3, 1, 1.0 / 3, 1.0 / 9).finished() : Vector::Ones(1);
  return multiples / task.training.sum();
}

// Goes from the middle lambda towards larger ones, or failing that smaller, while the loss falls.
std::vector<Run> walk(const Vector& lambdas, bool try_all, const std::function<Run(double)>& run) {
  const Index middle = lambdas.size() / 2;
  std::vector<Run> runs{run(lambdas[middle])};
  for (const Index step : {-1, 1}) {
    if (!try_all && best_of(runs) != 0) break;
    for (Index at = middle + step; at >= 0 && at < lambdas.size(); at += step) {
      runs.push_back(run(lambdas[at]));
      if (!try_all && best_of(runs) != length(runs) - 1) break;
    }
  }
  std::sort(runs.begin(), runs.end(),
            [](const Run& a, const Run& b) { return a.lambda > b.lambda; });
  return runs;
}

FinetuneResult with_linear_readout(const Network& soft, const Training& task, Workers& workers) {
  Network network = linear_readout(soft, task, workers);
  const Matrix links = network.forward(task.data, workers).values.back();
  Run run{kNotANumber, network, 0, {task.response.loss(links, task.training).value}, {}, false};
  return {std::move(network), std::move(run), {}, -1, false};
}

}  // namespace

FinetuneResult finetune(const Network& stack, const Training& task, const FinetuneOptions& options,
                        Workers& workers) {
  const Network soft = soften(stack, task.data, task.random.stream(0), workers);
  if (options.has_few_labels) return with_linear_readout(soft, task, workers);
  const bool is_given = options.lambda.size() > 0;
  const Vector lambdas = is_given ? options.lambda : default_lambdas(task);
  double runs_done = 0;
  const auto report = [&](Index iteration) {
    // Most runs stop within a few times the patience.
    const double within =
        static_cast<double>(iteration) / static_cast<double>(iteration + task.patience);
    options.progress((runs_done + within) / static_cast<double>(lambdas.size() + 1));
  };

  const std::vector<Run> frozen = walk(lambdas, is_given, [&](double lambda) {
    return train(stack, task, lambda, 0, report, workers);
  });
  FinetuneResult result{{}, frozen[best_of(frozen)], {}, -1, false};
  if (options.most_iterations > 0) {
    result.runs = walk(lambdas, is_given, [&](double lambda) {
      Run run = train(soft, task, lambda, options.most_iterations, report, workers);
      ++runs_done;
      return run;
    });
    const Index best = best_of(result.runs);
    if (!task.validates() || least_loss(result.runs[best]) < least_loss(result.frozen)) {
      result.chosen = best;
    }
  }

  const bool is_frozen = result.chosen < 0;
  const Run& chosen = is_frozen ? result.frozen : result.runs[result.chosen];
  result.network = chosen.network;
  if (options.refit && task.validates()) {
    Training whole = task;
    whole.training += task.validation;
    whole.validation.setZero();
    Run again =
        train(is_frozen ? stack : soft, whole, chosen.lambda, chosen.iteration, report, workers);
    // A run that does worse on those samples for having seen them has gone astray.
    const Matrix links = again.network.forward(task.data, workers).values.back();
    result.is_refit = task.response.loss(links, task.validation).value <= least_loss(chosen);
    if (result.is_refit) result.network = std::move(again.network);
  }
  options.progress(1);
  return result;
}

}  // namespace rbmnet
