// What a method that only goes downhill returns.
#ifndef RBMNET_CORE_SOLVERS_DESCENT_H
#define RBMNET_CORE_SOLVERS_DESCENT_H

#include "core/objective/objective.h"

namespace rbmnet {

struct Descent {
  Outcome outcome;
  Evaluation last;  // at the model reached
};

}  // namespace rbmnet

#endif
