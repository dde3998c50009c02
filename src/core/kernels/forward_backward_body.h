#include "core/kernels/tilt_body.h"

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

template <typename Number>
RBMNET_INLINE Number constant(Doubles value) {
  if constexpr (std::is_same_v<Number, Dual>) {
    return {value, Doubles{}};
  } else {
    return value;
  }
}

template <typename Number>
struct Link {
  Number on;
  Number off;
};

template <typename Number>
RBMNET_INLINE Link<Number> make_link(Doubles on, Doubles off, [[maybe_unused]] Doubles direction) {
  if constexpr (std::is_same_v<Number, Dual>) {
    const Doubles slope = on * off * direction;
    return {{on, slope}, {off, -slope}};
  } else {
    return {on, off};
  }
}

template <typename Number>
RBMNET_INLINE Number blend(const Link<Number>& link, const Number& if_on, const Number& if_off) {
  const auto floor = constant<Number>(splat(kMessageFloor));
  return multiply_add(link.on, if_on, multiply_add(link.off, if_off, floor));
}

template <typename Number>
struct Trellis {
  Index units;
  Index most;
  MessageLayout layout;
  Doubles* on;
  Doubles* off;
  Doubles* values;
  Number* forward;
  Number* checkpoints;  // the backward message at the end of each segment
  Number* segment;      // those inside the present one
};

// Writes the backward messages of a segment from its last, and returns the one before its first.
template <typename Number>
RBMNET_INLINE const Number* fill_segment(const Trellis<Number>& trellis, Index segment) {
  if (trellis.layout.poll != nullptr) trellis.layout.poll(trellis.layout.context);
  const Index width = trellis.layout.width;
  const Index first = segment * trellis.layout.span;
  const Index size = std::min(trellis.layout.span, trellis.units - first);
  std::memcpy(trellis.segment + size * width, trellis.checkpoints + segment * width,
              sizeof(Number) * width);
  for (Index unit = first + size - 1; unit >= first; --unit) {
    const auto link = make_link<Number>(trellis.on[unit], trellis.off[unit], trellis.values[unit]);
    Number* message = trellis.segment + (unit - first) * width;
    const Number* next = message + width;
    const Index top = std::min(unit, trellis.most);
    Number if_off = next[0];
    for (Index count = 0; count <= top; ++count) {
      const Number if_on = next[count + 1];
      message[count] = blend(link, if_on, if_off);
      if_off = if_on;
    }
    message[top + 1] = Number{};
  }
  return trellis.segment;
}

// Returns the tilted trellis's normaliser, and leaves the first segment filled.
template <typename Number>
RBMNET_INLINE Number pass_backward(const Trellis<Number>& trellis, const Tilt& tilt, Index least) {
  const Index width = trellis.layout.width;
  Number* last = trellis.checkpoints + (trellis.layout.segments - 1) * width;
  for (Index count = 0; count < width; ++count) {
    const Doubles weight = exp<double>(tilt.shift * (tilt.count - static_cast<double>(count)));
    const bool is_allowed = least <= count && count <= trellis.most;
    last[count] = is_allowed ? constant<Number>(kMessageScale * weight + kMessageFloor) : Number{};
  }
  for (Index segment = trellis.layout.segments - 1; segment > 0; --segment) {
    std::memcpy(trellis.checkpoints + (segment - 1) * width, fill_segment(trellis, segment),
                sizeof(Number) * width);
  }
  return *fill_segment(trellis, 0);
}

// Moves the forward message past a unit, and returns the weight of the states that have it on.
template <typename Number>
RBMNET_INLINE Number step_forward(const Trellis<Number>& trellis, Index unit, const Number* next) {
  const auto link = make_link<Number>(trellis.on[unit], trellis.off[unit], trellis.values[unit]);
  Number* forward = trellis.forward;
  const Index top = std::min(unit, trellis.most);
  // Two sums halve the wait for each addition.
  Number sums[2] = {};
  Number below{};
  Index count = 0;
  for (; count < top; count += 2) {
    const Number even = forward[count];
    const Number odd = forward[count + 1];
    sums[0] = multiply_add(even, next[count + 1], sums[0]);
    sums[1] = multiply_add(odd, next[count + 2], sums[1]);
    forward[count] = blend(link, below, even);
    forward[count + 1] = blend(link, even, odd);
    below = odd;
  }
  if (count == top) {
    const Number even = forward[count];
    sums[0] = multiply_add(even, next[count + 1], sums[0]);
    forward[count] = blend(link, below, even);
    below = even;
  }
  forward[top + 1] = blend(link, below, Number{});
  return multiply_add(link.on, sums[0], multiply_add(link.on, sums[1], Number{}));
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
RBMNET_INLINE Doubles draw_unit(const Trellis<Doubles>& trellis, Index unit, const Doubles* next,
                                Doubles& count) {
  Doubles if_on{};
  Doubles if_off{};
  for (Index lane = 0; lane < kLanes<double>; ++lane) {
    const auto at = static_cast<Index>(count[lane]);
    if_on[lane] = next[at + 1][lane];
    if_off[lane] = next[at][lane];
  }
  const Doubles uniform = trellis.values[unit];
  const auto is_on =
      uniform * trellis.off[unit] * if_off < (1 - uniform) * trellis.on[unit] * if_on;
  const Doubles state = is_on ? splat(1.0) : Doubles{};
  count += state;
  return state;
}

template <CountQuery Query, typename Number>
RBMNET_INLINE void pass_forward(const Trellis<Number>& trellis, const Number& normalizer) {
  [[maybe_unused]] Doubles count{};
  trellis.forward[0] = constant<Number>(splat(kMessageScale));
  [[maybe_unused]] const Number total = multiply_add(trellis.forward[0], normalizer, Number{});
  for (Index segment = 0; segment < trellis.layout.segments; ++segment) {
    if (segment > 0) fill_segment(trellis, segment);
    const Index first = segment * trellis.layout.span;
    for (Index unit = first; unit < std::min(first + trellis.layout.span, trellis.units); ++unit) {
      const Number* next = trellis.segment + (unit - first + 1) * trellis.layout.width;
      if constexpr (Query == CountQuery::kSample) {
        trellis.values[unit] = draw_unit(trellis, unit, next, count);
      } else {
        trellis.values[unit] = marginal(step_forward(trellis, unit, next), total);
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

template <CountQuery Query>
RBMNET_KERNEL void answer_query(const CountTask& task, const MessageLayout& layout, void* memory) {
  using Number = std::conditional_t<Query == CountQuery::kJacobianProduct, Dual, Doubles>;
  const Index units = task.units;
  auto* vectors = static_cast<Doubles*>(memory);
  auto* cells = reinterpret_cast<Number*>(vectors + 3 * units);
  const Trellis<Number> trellis{units,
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
    gather(task.inputs + first * units, units, samples, trellis.on);
    if (Query != CountQuery::kMarginals) {
      gather(task.values + first * units, units, samples, trellis.values);
    }
    const Tilt tilt = tilt_inputs(task, trellis.on, trellis.off);
    const Number total = pass_backward(trellis, tilt, task.least);
    pass_forward<Query>(trellis, total);
    scatter(trellis.values, units, samples, task.values + first * units);
    if (task.log_normalizer == nullptr) continue;
    const Doubles log_normalizer = tilt.log_factor + log_lanes(value_of(total) / kMessageScale);
    scatter(&log_normalizer, 1, samples, task.log_normalizer + first);
  }
}
