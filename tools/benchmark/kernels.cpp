// Times the hot kernels on one thread, at the sizes of a default fit, for speed.R.
// It prints a name and GFLOP/s on each line. The first is the peak: multiply-adds and nothing else.
#include <chrono>
#include <cstdio>
#include <functional>
#include <numeric>

#include "core/kernels/lasso.h"
#include "core/kernels/odds.h"
#include "core/kernels/packed.h"
#include "core/kernels/product.h"

#define RBMNET_KERNEL_IS_WIDE
#define RBMNET_KERNEL_BODY "peak_body.h"
#include "core/kernels/each_isa.h"

using namespace rbmnet;

namespace {

constexpr Index kRoom = 1 << 16;
alignas(64) float singles[4][kRoom];
alignas(64) double doubles[4][kRoom];

// The best of several rounds, since other work can only slow one down.
void report(const char* name, double operations, const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  const int calls = static_cast<int>(2e8 / operations) + 1;
  double best = 0;
  for (int round = 0; round < 30; ++round) {
    const Clock::time_point start = Clock::now();
    for (int call = 0; call < calls; ++call) work();
    const std::chrono::duration<double> time = Clock::now() - start;
    best = std::max(best, calls * operations / time.count() / 1e9);
  }
  std::printf("%s\t%.1f\n", name, best);
}

}  // namespace

int main() {
  std::fill_n(singles[0], kRoom, 0.01F);
  std::fill_n(singles[1], kRoom, 0.01F);
  std::fill_n(doubles[0], kRoom, 1e-9);
  std::fill_n(doubles[1], kRoom, 1e-9);
  constexpr Index kUnits = 10;
  constexpr Index kRows = 150;
  Index rows[kRows];
  std::iota(rows, rows + kRows, 0);
  const Packed<float> panel{singles[0], kPanelWidth, kRows};
  const LassoArray<float> small{singles[0], 0};
  const FactoredOdds odds{doubles[0], 32, doubles[1], 32, 64};

  const auto peak = RBMNET_DISPATCH_WIDE(true, multiply_and_add);
  report("Peak", peak(singles[2]), [&] { peak(singles[2]); });
  report("A tile of CD, 112 x 64 x 64", 2 * 112 * 64 * 64, [&] {
    multiply(
        Product<float>{112, 64, 64, singles[0], 112, singles[1], 1, 64, singles[2], 112, false});
  });
  report("Hidden inputs of a panel", 2 * kPanelWidth * kUnits * kRows, [&] {
    add_inner_products<float>({singles[1], kPanelWidth, kUnits}, panel, doubles[2]);
  });
  report("Statistics of a panel", 2 * kPanelWidth * kUnits * kRows,
         [&] { add_combinations<float>(panel, rows, singles[1], kUnits, singles[2]); });
  report("Coordinate descent on a panel", 2 * kPanelWidth * kUnits * kUnits, [&] {
    descend_coordinates<float>(
        {kPanelWidth, kUnits, singles[0], singles[1], small, small, small, small}, 1, singles[3]);
  });
  // These are in double precision, so an operation counts twice.
  report("Binomial cumulants in 1,024 states", 2 * 3 * 1024 * odds.features,
         [&] { multiply_by_one_plus_odds(odds, doubles[2]); });
  report("Binomial means in 1,024 states", 2 * 6 * 1024 * odds.features,
         [&] { sum_probabilities(odds, doubles[0], doubles[2], doubles[3]); });
}
