// One run of training at one lambda.
#ifndef RBMNET_CORE_NETWORK_TRAIN_H
#define RBMNET_CORE_NETWORK_TRAIN_H

#include <functional>

#include "core/network/network.h"
#include "core/network/response.h"
#include "core/support/random.h"

namespace rbmnet {

// The objective is the response's loss plus lambda times an elastic net on each hidden layer's
// weights and a ridge on the output's. The output, and weights that are not zero in the stack, bear
// a tenth of lambda.
struct Training {
  const Data& data;
  const Response& response;
  Vector alpha;           // for each hidden layer
  Vector penalty_factor;  // for each feature; infinite keeps its weights at zero
  Vector training;        // sample weights
  Vector validation;      // the same; all zero for no early stopping
  Index patience;         // iterations to wait for a lower validation loss
  Random random;

  bool validates() const { return validation.sum() > 0; }
};

struct Run {
  double lambda;
  Network network;  // at the iteration of least validation loss, or else the last
  Index iteration;
  // From iteration zero, at which only the output layer has been fitted.
  std::vector<double> training_loss;
  std::vector<double> validation_loss;
  bool is_cut_short;  // by the limit on iterations
};

// The regression of the response on some units' values (units x samples), under the penalty
// ridge * |weights|^2 / 2.
Layer fit_output(const Matrix& values, const Training& task, double ridge, Workers& workers);

// Fits an output layer on the stack, then trains all layers. `report` is told each iteration.
Run train(const Network& stack, const Training& task, double lambda, Index most_iterations,
          const std::function<void(Index)>& report, Workers& workers);

}  // namespace rbmnet

#endif
