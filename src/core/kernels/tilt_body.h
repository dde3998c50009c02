// Adding one number t to all of a sample's inputs, and weighting a count z by exp(-t z), leaves
// p(h) as it was. A t under which independent units often land on the likely counts lets the
// trellis run on plain probabilities, whatever the size of the inputs. Each lane holds one sample.

constexpr double kPivotTolerance = 0.5;
// Products of two odds, or of an odds and a message, stay normal numbers.
constexpr double kLargestInput = 345;
// The tilt leaves the allowed counts a probability of at least exp(-kLargestLoss).
constexpr double kLargestLoss = 230;

struct Tilt {
  Doubles shift;       // t
  Doubles count;       // the allowed count of largest weight, which is taken as 1
  Doubles log_factor;  // the log normaliser less that of the tilted trellis
};

RBMNET_INLINE Doubles count_above(const Doubles* inputs, Index units, Doubles level) {
  decltype(inputs[0] > level) count{};
  for (Index unit = 0; unit < units; ++unit) count -= inputs[unit] > level;
  return __builtin_convertvector(count, Doubles);
}

RBMNET_INLINE Doubles log_lanes(Doubles x) {
  for (Index lane = 0; lane < kLanes<double>; ++lane) x[lane] = std::log(x[lane]);
  return x;
}

// A level that parts the units of the most probable state from the rest; zero where that will do.
RBMNET_INLINE Doubles find_pivot(const CountTask& task, const Doubles* inputs) {
  const Doubles zero{};
  const Doubles positive = count_above(inputs, task.units, zero);
  const Doubles wanted = min(max(positive, splat<double>(task.least)), splat<double>(task.most));
  Doubles largest{};
  for (Index unit = 0; unit < task.units; ++unit) largest = max(largest, abs(inputs[unit]));
  Doubles low = positive < wanted ? -1.001 * largest - 1 : zero;
  Doubles high = positive > wanted ? largest : zero;
  while (true) {
    const Doubles middle = low / 2 + high / 2;
    const auto is_open = (high - low > kPivotTolerance) & (low < middle) & (middle < high);
    if (sum_lanes<double>(is_open ? zero + 1 : zero) == 0) return high;
    const Doubles count = count_above(inputs, task.units, middle);
    low = (is_open & (count >= wanted)) ? middle : low;
    high = (is_open & (count <= wanted)) ? middle : high;
  }
}

RBMNET_INLINE Doubles heaviest_count(const CountTask& task, Doubles shift) {
  return shift < 0.0 ? splat<double>(task.most) : splat<double>(task.least);
}

// The pivot alone leaves the mode a probability of about 2^-units, which is too little in a long
// trellis. The best shift is within log(units) of it, and missing that by d loses at most
// units d^2 / 8.
RBMNET_INLINE Doubles refine_shift(const CountTask& task, Doubles pivot, const Doubles* on,
                                   const Doubles* off) {
  const auto units = static_cast<double>(task.units);
  Doubles extra{};
  if (units < kLargestLoss) return extra;
  double radius = std::log(units) + kPivotTolerance;
  for (; units * radius * radius / 2 > kLargestLoss; radius /= 2) {
    const Doubles factor = exp<double>(extra);
    Doubles expected{};
    for (Index unit = 0; unit < task.units; ++unit) {
      expected += factor * on[unit] / (factor * on[unit] + off[unit]);
    }
    const Doubles step = splat(radius / 2);
    extra += expected > heaviest_count(task, extra - pivot) ? -step : step;
  }
  // That bound fails across a shift of zero, where the heaviest count jumps.
  return abs(extra - pivot) <= radius ? pivot : extra;
}

// Replaces the inputs in `on` by each unit's tilted probability of being on, and fills `off`.
RBMNET_INLINE Tilt tilt_inputs(const CountTask& task, Doubles* on, Doubles* off) {
  const Doubles one = splat(1.0);
  const Doubles pivot = find_pivot(task, on);
  Doubles log_factor{};
  for (Index unit = 0; unit < task.units; ++unit) {
    const Doubles input = on[unit] - pivot;
    const Doubles odds = exp<double>(-min(abs(input), splat(kLargestInput)));
    log_factor += max(input, Doubles{});
    on[unit] = input > 0.0 ? one : odds;
    off[unit] = input > 0.0 ? odds : one;
  }

  const Doubles extra = refine_shift(task, pivot, on, off);
  const Doubles factor = exp<double>(extra);
  constexpr Index kFactorsPerLog = 32;
  for (Index first = 0; first < task.units; first += kFactorsPerLog) {
    Doubles product = one;
    for (Index unit = first; unit < std::min(first + kFactorsPerLog, task.units); ++unit) {
      const Doubles total = factor * on[unit] + off[unit];
      const Doubles inverse = 1 / total;
      product *= total;
      on[unit] *= factor * inverse;
      off[unit] *= inverse;
    }
    if (task.log_normalizer != nullptr) log_factor += log_lanes(product);
  }
  const Doubles shift = extra - pivot;
  const Doubles count = heaviest_count(task, shift);
  return {shift, count, log_factor - shift * count};
}
