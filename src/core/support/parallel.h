// Worker threads that live for one call from R, which keeps them safe across fork().
#ifndef RBMNET_CORE_SUPPORT_PARALLEL_H
#define RBMNET_CORE_SUPPORT_PARALLEL_H

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "core/kernels/isa.h"

namespace rbmnet {

struct Range {
  Index begin;
  Index size;
  Index end() const { return begin + size; }
};

// Work is cut by its size alone and sums are taken in a fixed order, so no result depends on the
// number of threads. A task may itself call run(), and idle threads then help with that.
class Workers {
 public:
  // `poll` is called now and then, on the constructing thread only, and throws to interrupt.
  explicit Workers(int threads, std::function<void()> poll = {});
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  // Runs task(0) to task(count - 1). Once a task has thrown, this and poll() rethrow its exception
  // on every thread, which ends the other tasks.
  void run(Index count, const std::function<void(Index)>& task);

  // Gives the user a chance to interrupt; run() does so too.
  void poll();

  // Covers [0, count) with ranges of at most `grain`.
  void for_ranges(Index count, Index grain, const std::function<void(Range)>& task) {
    run((count + grain - 1) / grain, [&](Index piece) {
      task({piece * grain, std::min(grain, count - piece * grain)});
    });
  }

  // The sum of what task(range, total) adds to copies of `zero`, over ranges of at most `grain`.
  template <typename Total, typename Task>
  Total sum_ranges(Index count, Index grain, const Total& zero, Task task) {
    const Index pieces = (count + grain - 1) / grain;
    const Index shares = std::clamp<Index>(pieces, 1, kMostShares);
    std::vector<Total> totals(shares, zero);
    run(shares, [&](Index share) {
      for (Index piece = share * pieces / shares; piece < (share + 1) * pieces / shares; ++piece) {
        task(Range{piece * grain, std::min(grain, count - piece * grain)}, totals[share]);
      }
    });
    for (Index share = 1; share < shares; ++share) totals[0] += totals[share];
    return std::move(totals[0]);
  }

 private:
  static constexpr Index kMostShares = 16;
  struct Team;
  std::unique_ptr<Team> team_;
};

}  // namespace rbmnet

#endif
