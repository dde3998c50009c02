#include "core/kernels/odds.h"

#define RBMNET_KERNEL_BODY "core/kernels/odds_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

void multiply_by_one_plus_odds(const FactoredOdds& odds, double* product) {
  RBMNET_DISPATCH(multiply_all_features)(odds, product);
}

void sum_probabilities(const FactoredOdds& odds, const double* state_weights, double* by_row,
                       double* by_column) {
  RBMNET_DISPATCH(sum_all_features)(odds, state_weights, by_row, by_column);
}

}  // namespace rbmnet
