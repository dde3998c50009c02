// Short signatures. A large lambda is the wrong way to them, since units die or fall onto the same
// features. So a well-fitted model is cut to some of its weights. If those were then refitted
// freely, the units would wander off to explain each other's features. Instead:
//
// 1. The kept weights w of a unit, which were w0, are chosen to follow its full link a:
//
//        minimise  var(k a - w'z) + 0.3 sum_i var(z_i) (w_i - w0_i)^2,   1/4 <= w_i / w0_i <= 4,
//
//    over the samples, where k gives k a the sd of w0'z.
// 2. Maximum likelihood fits one scale for each unit, the biases and the variances. That makes a
//    valid model, and changes no correlation of a link.
#ifndef RBMNET_CORE_PATH_SHORTEN_H
#define RBMNET_CORE_PATH_SHORTEN_H

#include "core/path/path.h"

namespace rbmnet {

// A path of one point, by maximum likelihood, from the start in `settings`. `kept` are that model's
// weights with some set to zero. The result is the null model rather than one that is less likely.
Path shorten(Prepared& prepared, const PathSettings& settings, const Matrix& kept,
             Workers& workers);

}  // namespace rbmnet

#endif
