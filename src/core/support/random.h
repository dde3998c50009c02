// Counter-based random streams. Work is given a stream by its position, never by its thread.
#ifndef RBMNET_CORE_SUPPORT_RANDOM_H
#define RBMNET_CORE_SUPPORT_RANDOM_H

#include <cmath>
#include <cstdint>
#include <utility>

#include "core/kernels/isa.h"

namespace rbmnet {

constexpr double kTwoPi = 6.283185307179586;

class Random {
 public:
  explicit Random(std::uint64_t key) : state_(mix(key)) {}

  // An independent stream that leaves this one untouched.
  Random stream(Index id) const { return Random(state_ ^ mix(static_cast<std::uint64_t>(id) + 1)); }

  // An independent stream, another at each call.
  Random split() { return Random(bits()); }

  std::uint64_t bits() { return mix(state_ += 0x9e3779b97f4a7c15ULL); }

  // Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }

  Index below(Index bound) { return static_cast<Index>(uniform() * static_cast<double>(bound)); }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(kTwoPi * uniform());
  }

  template <typename Items>
  void shuffle(Items& items) {
    for (auto left = static_cast<Index>(items.size()); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  // The SplitMix64 finaliser.
  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

}  // namespace rbmnet

#endif
