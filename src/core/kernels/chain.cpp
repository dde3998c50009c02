#include "core/kernels/chain.h"

#include <algorithm>
#include <cmath>
#include <memory>

namespace rbmnet {

// Backward messages are kept for one segment of units at a time, and computed again from a
// checkpoint when the forward pass reaches them. That keeps them in the cache.
struct ChainLayout {
  Index width;  // of a message: each count up to the limit, then a zero
  Index span;   // units in a segment
  Index segments;
};

namespace {

ChainLayout lay_out(const ChainTask& task) {
  constexpr Index kCachedCells = 768;
  const Index width = task.most + 2;
  const auto root = static_cast<Index>(std::sqrt(static_cast<double>(task.units)));
  const Index span = std::min(task.units, std::max(root, kCachedCells / width));
  return {width, span, (task.units + span - 1) / span};
}

struct alignas(32) WidestVector {
  double lanes[4];
};

}  // namespace
}  // namespace rbmnet

#define RBMNET_KERNEL_BODY "core/kernels/chain_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

void run_chain(ChainQuery query, const ChainTask& task) {
  const ChainLayout layout = lay_out(task);
  const Index cells = (layout.segments + layout.span + 2) * layout.width;
  const Index vectors = 3 * task.units + (query == ChainQuery::kJacobianProduct ? 2 : 1) * cells;
  const auto memory = std::make_unique<WidestVector[]>(vectors);
  switch (query) {
    case ChainQuery::kMarginals:
      return RBMNET_DISPATCH(answer_query<ChainQuery::kMarginals>)(task, layout, memory.get());
    case ChainQuery::kJacobianProduct:
      return RBMNET_DISPATCH(answer_query<ChainQuery::kJacobianProduct>)(task, layout,
                                                                         memory.get());
    case ChainQuery::kSample:
      return RBMNET_DISPATCH(answer_query<ChainQuery::kSample>)(task, layout, memory.get());
  }
}

}  // namespace rbmnet
