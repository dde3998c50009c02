#include "core/kernels/odds.h"

#define RBMNET_KERNEL_IS_WIDE
#define RBMNET_KERNEL_BODY "core/kernels/odds_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

void multiply_out(double first, const double* factors, Index patterns, double* products) {
  RBMNET_DISPATCH_WIDE(patterns >= 8, multiply_patterns)(first, factors, patterns, products);
}

void multiply_by_one_plus_odds(const FactoredOdds& odds, double* product) {
  RBMNET_DISPATCH_WIDE(odds.rows % 8 == 0, multiply_all_features)(odds, product);
}

void sum_probabilities(const FactoredOdds& odds, const double* state_weights, double* by_row,
                       double* by_column) {
  RBMNET_DISPATCH_WIDE(odds.rows % 8 == 0, sum_all_features)
  (odds, state_weights, by_row, by_column);
}

}  // namespace rbmnet
