// Maximum likelihood with the direction of each unit's weights held fixed. Given weights D, it
// minimises the usual objective F(W, b, sigma^2, c) + penalty(W) over
//
//     w_ij = exp(t_j) d_ij,   the visible biases b,   the variances sigma^2,   the hidden biases c.
//
// A unit's link is then exp(t_j) times what it was, plus a constant, so it keeps its meaning.
//
// A change of t_j alone would move the mean of each of its features, and the unit's own log odds by
// hundreds. So the descent (L-BFGS within limits) works on t, log sigma^2 and centred biases:
//
//     m_i = b_i + sigma_i^2 w_i'q,
//     u_j = c_j + sum_i [A_i(m_i + (1 - q_j) s_ij) - A_i(m_i - q_j s_ij)] / sigma_i^2,
//
// where q is the units' mean over the samples, s_ij = sigma_i^2 w_ij, and A_i is the cumulant of
// feature i. Thus m_i is the feature's natural parameter in the average sample, and u_j is the log
// odds of binary unit j while the others stay at q. The bias and the precision of a linear unit are
// not variables: the objective sets them so that the unit has mean 0 and variance 1.
#ifndef RBMNET_CORE_SOLVERS_SCALES_DESCENT_H
#define RBMNET_CORE_SOLVERS_SCALES_DESCENT_H

#include "core/solvers/descent.h"

namespace rbmnet {

// Improves the model in place. It has converged when no slope, divided by the square root of its
// curvature, exceeds `threshold`, or when steps gain no more than slopes of that size would.
Descent descend_scales(const Objective& objective, const StateGrid& states,
                       const ElasticNet& penalty, double threshold, Index most_steps, Model& model);

}  // namespace rbmnet

#endif
