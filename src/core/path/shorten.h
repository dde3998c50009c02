// Short signatures. A large lambda is the wrong way to them, since units die or fall onto the same
// features. So a well-fitted model is cut to each unit's strongest weights, and refitted on those.
#ifndef RBMNET_CORE_PATH_SHORTEN_H
#define RBMNET_CORE_PATH_SHORTEN_H

#include "core/path/path.h"

namespace rbmnet {

// A path of one point, from the start in `settings`. Each unit keeps at most its entry of `sizes`.
Path shorten(Prepared& prepared, const PathSettings& settings, const Vector& sizes, Random random,
             Workers& workers);

}  // namespace rbmnet

#endif
