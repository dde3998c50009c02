#include "core/kernels/forward_backward.h"

#include <algorithm>
#include <cmath>
#include <memory>

namespace rbmnet {

// Backward messages are kept for one segment of units at a time, and computed again from a
// checkpoint when the forward pass reaches them. That keeps them in the cache.
struct MessageLayout {
  Index width;  // of a message: each count up to the limit, then a zero
  Index span;   // units in a segment
  Index segments;
  void (*poll)(void* context);  // null where a sample is quick
  void* context;
};

namespace {

MessageLayout lay_out(const CountTask& task) {
  constexpr Index kCachedCells = 768;
  constexpr Index kQuickCells = 1000000;
  const Index width = task.most + 2;
  const auto root = static_cast<Index>(std::sqrt(static_cast<double>(task.units)));
  const Index span = std::min(task.units, std::max(root, kCachedCells / width));
  return {width, span, (task.units + span - 1) / span,
          task.units * width > kQuickCells ? task.poll : nullptr, task.context};
}

struct alignas(32) WidestVector {
  double lanes[4];
};

}  // namespace
}  // namespace rbmnet

#define RBMNET_KERNEL_BODY "core/kernels/forward_backward_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

void forward_backward(CountQuery query, const CountTask& task) {
  const MessageLayout layout = lay_out(task);
  const Index cells = (layout.segments + layout.span + 2) * layout.width;
  const Index vectors = 3 * task.units + (query == CountQuery::kJacobianProduct ? 2 : 1) * cells;
  const auto memory = std::make_unique<WidestVector[]>(vectors);
  switch (query) {
    case CountQuery::kMarginals:
      return RBMNET_DISPATCH(answer_query<CountQuery::kMarginals>)(task, layout, memory.get());
    case CountQuery::kJacobianProduct:
      return RBMNET_DISPATCH(answer_query<CountQuery::kJacobianProduct>)(task, layout,
                                                                         memory.get());
    case CountQuery::kSample:
      return RBMNET_DISPATCH(answer_query<CountQuery::kSample>)(task, layout, memory.get());
  }
}

}  // namespace rbmnet
