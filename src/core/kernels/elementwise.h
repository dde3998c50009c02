// Transcendental functions of one number, and of arrays in place.
#ifndef RBMNET_CORE_KERNELS_ELEMENTWISE_H
#define RBMNET_CORE_KERNELS_ELEMENTWISE_H

#include <algorithm>
#include <cmath>

#include "core/kernels/isa.h"

namespace rbmnet {

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
inline double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
inline double logit(double p) { return std::log(p / (1 - p)); }

// exp(x) with x capped at 700, and exactly zero below -200 so that no product turns subnormal.
void exp_in_place(double* values, Index count);
// For finite values of at least one.
void log_in_place(double* values, Index count);
void sigmoid_in_place(double* values, Index count);
void softplus_in_place(double* values, Index count);
void softplus_in_place(float* values, Index count);

}  // namespace rbmnet

#endif
