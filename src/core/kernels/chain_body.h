#include "core/kernels/chain_tilt_body.h"

// The backward message of unit j at count z is the weight of all the ways to finish a state that
// has z of its first j units on. One sweep forward then gives marginals or a sample.

// Messages start large and never fall below a floor, so none turns subnormal.
constexpr double kMessageScale = 1e100;
constexpr double kMessageFloor = 1e-150;
// exp(-200), where the sigmoid of independent units also turns to zero.
constexpr double kSmallestMarginal = 1.4e-87;

// A number with its derivative. The passes run on these give the Jacobian product.
struct Dual {
  Doubles value;
  Doubles slope;
};

RBMNET_INLINE Doubles multiply_add(Doubles a, Doubles b, Doubles c) { return a * b + c; }

RBMNET_INLINE Dual multiply_add(const Dual& a, const Dual& b, const Dual& c) {
  return {a.value * b.value + c.value, a.slope * b.value + (a.value * b.slope + c.slope)};
}

RBMNET_INLINE Doubles value_of(Doubles x) { return x; }
RBMNET_INLINE Doubles value_of(const Dual& x) { return x.value; }

template <typename Cell>
RBMNET_INLINE Cell constant(Doubles value) {
  if constexpr (std::is_same_v<Cell, Dual>) {
    return {value, Doubles{}};
  } else {
    return value;
  }
}

template <typename Cell>
struct Link {
  Cell on;
  Cell off;
};

template <typename Cell>
RBMNET_INLINE Link<Cell> make_link(Doubles on, Doubles off, [[maybe_unused]] Doubles direction) {
  if constexpr (std::is_same_v<Cell, Dual>) {
    const Doubles slope = on * off * direction;
    return {{on, slope}, {off, -slope}};
  } else {
    return {on, off};
  }
}

template <typename Cell>
RBMNET_INLINE Cell blend(const Link<Cell>& link, const Cell& if_on, const Cell& if_off) {
  const Cell floor = constant<Cell>(splat(kMessageFloor));
  return multiply_add(link.on, if_on, multiply_add(link.off, if_off, floor));
}

template <typename Cell>
struct Chain {
  Index units;
  Index most;
  ChainLayout layout;
  Doubles* on;
  Doubles* off;
  Doubles* values;
  Cell* forward;
  Cell* checkpoints;  // the backward message at the end of each segment
  Cell* segment;      // those inside the present one
};

// Writes the backward messages of a segment from its last, and returns the one before its first.
template <typename Cell>
RBMNET_INLINE const Cell* fill_segment(const Chain<Cell>& chain, Index segment) {
  const Index width = chain.layout.width;
  const Index first = segment * chain.layout.span;
  const Index size = std::min(chain.layout.span, chain.units - first);
  std::memcpy(chain.segment + size * width, chain.checkpoints + segment * width,
              sizeof(Cell) * width);
  for (Index unit = first + size - 1; unit >= first; --unit) {
    const auto link = make_link<Cell>(chain.on[unit], chain.off[unit], chain.values[unit]);
    Cell* message = chain.segment + (unit - first) * width;
    const Cell* next = message + width;
    const Index top = std::min(unit, chain.most);
    Cell if_off = next[0];
    for (Index count = 0; count <= top; ++count) {
      const Cell if_on = next[count + 1];
      message[count] = blend(link, if_on, if_off);
      if_off = if_on;
    }
    message[top + 1] = Cell{};
  }
  return chain.segment;
}

// Returns the tilted chain's normaliser, and leaves the first segment filled.
template <typename Cell>
RBMNET_INLINE Cell pass_backward(const Chain<Cell>& chain, const Tilt& tilt, Index least) {
  const Index width = chain.layout.width;
  Cell* last = chain.checkpoints + (chain.layout.segments - 1) * width;
  for (Index count = 0; count < width; ++count) {
    const Doubles weight = exp<double>(tilt.shift * (tilt.count - static_cast<double>(count)));
    const bool is_allowed = least <= count && count <= chain.most;
    last[count] = is_allowed ? constant<Cell>(kMessageScale * weight + kMessageFloor) : Cell{};
  }
  for (Index segment = chain.layout.segments - 1; segment > 0; --segment) {
    std::memcpy(chain.checkpoints + (segment - 1) * width, fill_segment(chain, segment),
                sizeof(Cell) * width);
  }
  return *fill_segment(chain, 0);
}

// Moves the forward message past a unit, and returns the weight of the states that have it on.
template <typename Cell>
RBMNET_INLINE Cell step_forward(const Chain<Cell>& chain, Index unit, const Cell* next) {
  const auto link = make_link<Cell>(chain.on[unit], chain.off[unit], chain.values[unit]);
  Cell* forward = chain.forward;
  const Index top = std::min(unit, chain.most);
  // Two sums halve the wait for each addition.
  Cell sums[2] = {};
  Cell below{};
  Index count = 0;
  for (; count < top; count += 2) {
    const Cell even = forward[count];
    const Cell odd = forward[count + 1];
    sums[0] = multiply_add(even, next[count + 1], sums[0]);
    sums[1] = multiply_add(odd, next[count + 2], sums[1]);
    forward[count] = blend(link, below, even);
    forward[count + 1] = blend(link, even, odd);
    below = odd;
  }
  if (count == top) {
    const Cell even = forward[count];
    sums[0] = multiply_add(even, next[count + 1], sums[0]);
    forward[count] = blend(link, below, even);
    below = even;
  }
  forward[top + 1] = blend(link, below, Cell{});
  return multiply_add(link.on, sums[0], multiply_add(link.on, sums[1], Cell{}));
}

RBMNET_INLINE Doubles marginal(Doubles weight, Doubles total) {
  const Doubles mean = weight / total;
  return mean < kSmallestMarginal ? Doubles{} : min(splat(1.0), mean);
}

// The marginal's derivative.
RBMNET_INLINE Doubles marginal(const Dual& weight, const Dual& total) {
  const Doubles mean = weight.value / total.value;
  return mean < kSmallestMarginal ? Doubles{} : (weight.slope - mean * total.slope) / total.value;
}

// `count` is the number of units on so far.
RBMNET_INLINE Doubles draw_unit(const Chain<Doubles>& chain, Index unit, const Doubles* next,
                                Doubles& count) {
  Doubles if_on{};
  Doubles if_off{};
  for (Index lane = 0; lane < kLanes<double>; ++lane) {
    const auto at = static_cast<Index>(count[lane]);
    if_on[lane] = next[at + 1][lane];
    if_off[lane] = next[at][lane];
  }
  const Doubles uniform = chain.values[unit];
  const auto is_on = uniform * chain.off[unit] * if_off < (1 - uniform) * chain.on[unit] * if_on;
  const Doubles state = is_on ? splat(1.0) : Doubles{};
  count += state;
  return state;
}

template <ChainQuery Query, typename Cell>
RBMNET_INLINE void pass_forward(const Chain<Cell>& chain, const Cell& normalizer) {
  [[maybe_unused]] Doubles count{};
  chain.forward[0] = constant<Cell>(splat(kMessageScale));
  [[maybe_unused]] const Cell total = multiply_add(chain.forward[0], normalizer, Cell{});
  for (Index segment = 0; segment < chain.layout.segments; ++segment) {
    if (segment > 0) fill_segment(chain, segment);
    const Index first = segment * chain.layout.span;
    for (Index unit = first; unit < std::min(first + chain.layout.span, chain.units); ++unit) {
      const Cell* next = chain.segment + (unit - first + 1) * chain.layout.width;
      if constexpr (Query == ChainQuery::kSample) {
        chain.values[unit] = draw_unit(chain, unit, next, count);
      } else {
        chain.values[unit] = marginal(step_forward(chain, unit, next), total);
      }
    }
  }
}

// Lanes beyond the last sample repeat it.
RBMNET_INLINE void gather(const double* from, Index units, Index samples, Doubles* to) {
  for (Index unit = 0; unit < units; ++unit) {
    Doubles lanes{};
    RBMNET_UNROLL
    for (Index lane = 0; lane < kLanes<double>; ++lane) {
      lanes[lane] = from[std::min(lane, samples - 1) * units + unit];
    }
    to[unit] = lanes;
  }
}

RBMNET_INLINE void scatter(const Doubles* from, Index units, Index samples, double* to) {
  for (Index lane = 0; lane < samples; ++lane) {
    for (Index unit = 0; unit < units; ++unit) to[lane * units + unit] = from[unit][lane];
  }
}

template <ChainQuery Query>
RBMNET_KERNEL void answer_query(const ChainTask& task, const ChainLayout& layout, void* memory) {
  using Cell = std::conditional_t<Query == ChainQuery::kJacobianProduct, Dual, Doubles>;
  const Index units = task.units;
  auto* vectors = static_cast<Doubles*>(memory);
  auto* cells = reinterpret_cast<Cell*>(vectors + 3 * units);
  const Chain<Cell> chain{units,
                          task.most,
                          layout,
                          vectors,
                          vectors + units,
                          vectors + 2 * units,
                          cells,
                          cells + layout.width,
                          cells + (1 + layout.segments) * layout.width};
  for (Index first = 0; first < task.samples; first += kLanes<double>) {
    const Index samples = std::min(kLanes<double>, task.samples - first);
    gather(task.inputs + first * units, units, samples, chain.on);
    if (Query != ChainQuery::kMarginals) {
      gather(task.values + first * units, units, samples, chain.values);
    }
    const Tilt tilt = tilt_inputs(task, chain.on, chain.off);
    const Cell total = pass_backward(chain, tilt, task.least);
    pass_forward<Query>(chain, total);
    scatter(chain.values, units, samples, task.values + first * units);
    if (task.log_normalizer == nullptr) continue;
    const Doubles log_normalizer = tilt.log_factor + log_lanes(value_of(total) / kMessageScale);
    scatter(&log_normalizer, 1, samples, task.log_normalizer + first);
  }
}
