// From a pre-trained stack to a network that predicts a response.
#ifndef RBMNET_CORE_NETWORK_FINETUNE_H
#define RBMNET_CORE_NETWORK_FINETUNE_H

#include "core/network/train.h"

namespace rbmnet {

struct FinetuneOptions {
  Vector lambda;          // decreasing; empty to search
  Index most_iterations;  // zero leaves the stack frozen
  bool refit;             // repeat the chosen run with the validation samples among the training
  bool has_few_labels;    // a linear readout of the first layer stands in for all training
  std::function<void(double)> progress;  // is told the share of the work that is done
};

struct FinetuneResult {
  Network network;
  Run frozen;             // the best output layer on the stack as it was
  std::vector<Run> runs;  // of all layers, one for each lambda tried
  Index chosen;           // among the runs; -1 if none beat the frozen stack
  bool is_refit;
};

FinetuneResult finetune(const Network& stack, const Training& task, const FinetuneOptions& options,
                        Workers& workers);

}  // namespace rbmnet

#endif
