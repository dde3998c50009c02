// Elastic contrastive divergence (eCD-k; Zhang, 2015), and its persistent form.
//
// The gradient of the log-likelihood is the data's mean of some statistics less the model's. Here a
// Gibbs chain of k steps, from each sample v0 of a mini-batch to vk, stands in for the model. With
// m = E[h | v], and means over the batch, the contrasts are
//
//     g_W = mean(m0 v0' - mk vk'),     g_c = mean(m0 - mk),     g_b = mean(v0 - vk),
//
// and likewise in (v - b)^2 for the log variances. They are the gradient of no objective, so the
// solver seeks a point at which they meet the elastic net's optimality conditions on average.
//
// The paper's step adds rate * (g_W - l1 sign(W) - l2 W) to W, with momentum. The default step is a
// proximal one in centred variables. With q and u the means of h and v, for unit j and feature i:
//
//     g = g_W - g_c u' - q g_b',                    the contrast of (h - q)(v - u)'
//     t = rate / (e var(h_j) var(v_i | h)),         a share of a Newton step (moments.h has e)
//     y <- momentum y + g - d,                      where d is a subgradient of the penalty
//     z = w + t y + T d,    w <- prox(z; T penalty),    d <- (z - w) / T.
//
// T = t is the usual proximal gradient step. A larger T has the same fixed points, and makes the d
// of a zero weight a running mean of its gradient, so that one noisy batch does not free it.
//
// A sparsity target subtracts sum_j K(q_j), and so Cov(h | v0) s from each m0, for s = K'(q). That
// term is too stiff for an explicit step. So s is implicit: it is the slope at the activity to
// which the hidden biases are moving. If r = dq / dc, and the biases move by L (g_c - r s),
//
//     s = K'(q) + K'' r L (g_c - r s).
//
// The weights move a sample's input many times further than a bias does. They take a running mean
// of s over that many times more steps, so that they do not overshoot.
//
// A short chain stays in the mode where it starts, and cannot tell how the model weighs its modes.
// So each reported model is calibrated: maximum likelihood sets a factor on each unit's weights,
// the biases and the variances (Unknowns::kScales).
//
//     solver     the epochs, the chains and the calibration
//     tiles      the data, as batches of samples by tiles of features
//     sampler    draws of v given h, and the contrasts
//     moments    q, r, var(h) and e
//     ascent     the step
//     stopping   the stopping rule
#ifndef RBMNET_CORE_SOLVERS_CD_SOLVER_H
#define RBMNET_CORE_SOLVERS_CD_SOLVER_H

#include "core/solvers/solver.h"

namespace rbmnet {

std::unique_ptr<Solver> make_cd_solver(const Problem& problem, const SolverSettings& settings,
                                       Random random, Workers& workers);

}  // namespace rbmnet

#endif
