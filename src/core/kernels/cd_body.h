using Ints32 = std::int32_t __attribute__((vector_size(kVectorBytes)));
constexpr Index kWidth = kLanes<float>;
constexpr float kTinyFloat = 1e-30F;

// A band of a feature's column stays in registers while its cells last.
template <int Vectors>
RBMNET_INLINE void hold(const float* column, Floats (&held)[Vectors]) {
  RBMNET_UNROLL
  for (int v = 0; v < Vectors; ++v) held[v] = load(column + v * kWidth);
}

template <bool ToRows, int Vectors>
RBMNET_INLINE void add_cell(float value, Index row_start, const float* from, float* to,
                            Floats (&held)[Vectors]) {
  RBMNET_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    if constexpr (ToRows) {
      store(to + row_start + v * kWidth, load(to + row_start + v * kWidth) + value * held[v]);
    } else {
      held[v] += value * load(from + row_start + v * kWidth);
    }
  }
}

template <int Vectors>
RBMNET_INLINE void release(const Floats (&held)[Vectors], float* column) {
  RBMNET_UNROLL
  for (int v = 0; v < Vectors; ++v) store(column + v * kWidth, held[v]);
}

template <bool ToRows, int Vectors>
RBMNET_KERNEL void add_band(Cells cells, const float* from, Index height, float* to) {
  constexpr Index kCellsAhead = 6;
  for (const Cell* cell = cells.begin; cell != cells.end;) {
    if constexpr (ToRows) {
      // The hardware does not foresee which features have cells.
      const Cell& later = cell[std::min<Index>(kCellsAhead, cells.end - cell - 1)];
      RBMNET_UNROLL
      for (Index at = 0; at < Vectors * kWidth; at += kPadding)
        __builtin_prefetch(from + later.place % kTileWidth * height + at);
    }
    const Index feature = cell->place % kTileWidth;
    Floats held[Vectors];
    hold((ToRows ? from : to) + feature * height, held);
    do {
      add_cell<ToRows>(cell->value, cell->place / kTileWidth * height, from, to, held);
    } while (++cell != cells.end && cell->place % kTileWidth == feature);
    if constexpr (!ToRows) release(held, to + feature * height);
  }
}

template <bool ToRows, int Vectors>
RBMNET_KERNEL void add_band(Bitmap cells, const float* from, Index height, float* to) {
  static_assert(!ToRows, "a bitmap is transposed instead");
  for (Index feature = 0; feature < cells.features; ++feature) {
    Floats held[Vectors];
    hold(to + feature * height, held);
    for (Index word = 0; word < cells.words; ++word) {
      for (auto bits = cells.bits[feature * cells.words + word]; bits != 0; bits &= bits - 1) {
        add_cell<false>(1, (word * kWordBits + __builtin_ctzll(bits)) * height, from, to, held);
      }
    }
    release(held, to + feature * height);
  }
}

// Covers the height from `done` on with the tallest bands that fit. Five paddings hold 64 units and
// their row of ones.
template <bool ToRows, int Vectors = std::min<Index>(5 * kPadding / kWidth, 12), typename Source>
RBMNET_KERNEL void add_bands(Source cells, const float* from, Index height, float* to, Index done) {
  for (; done + Vectors * kWidth <= height; done += Vectors * kWidth) {
    add_band<ToRows, Vectors>(cells, from + done, height, to + done);
  }
  constexpr int kShorter = Vectors - kPadding / kWidth;
  if constexpr (kShorter > 0) add_bands<ToRows, kShorter>(cells, from, height, to, done);
}

RBMNET_KERNEL void spread_over_rows(Cells cells, const float* from, Index height, float* to) {
  add_bands<true>(cells, from, height, to, 0);
}

template <typename Source>
RBMNET_KERNEL void gather_from_rows(Source cells, const float* from, Index height, float* to) {
  add_bands<false>(cells, from, height, to, 0);
}

RBMNET_INLINE Bits32 lane_numbers() {
  Bits32 numbers{};
  RBMNET_UNROLL
  for (std::uint32_t lane = 0; lane < kWidth; ++lane) numbers[lane] = lane;
  return numbers;
}

constexpr std::uint32_t kGolden = 0x9e3779b9U;

// Uniforms in (0, 1] by a multiply-xorshift hash. A key's low half starts a counter that goes in
// steps of kGolden, and its high half is the salt.
RBMNET_INLINE Floats hash_uniforms(Bits32 counters, Bits32 salts) {
  Bits32 x = (counters ^ (counters >> 16)) * 0x85ebca6bU + salts;
  x = (x ^ (x >> 13)) * 0xc2b2ae35U;
  return __builtin_convertvector(reinterpret_cast<Ints32>(x >> 1), Floats) * 0x1p-31F + 0x1p-32F;
}

// Those of one key, from number `first` on.
RBMNET_INLINE Floats uniforms(std::uint64_t key, Index first) {
  const auto start = static_cast<std::uint32_t>(key + static_cast<std::uint64_t>(first) * kGolden);
  return hash_uniforms(lane_numbers() * kGolden + start,
                       Bits32{} + static_cast<std::uint32_t>(key >> 32));
}

// 2^x within 1e-5 of itself, which no sample could tell from the truth, for less than exp() costs.
RBMNET_INLINE Floats rough_exp2(Floats x) {
  constexpr float kRounder = 0x3p22F;
  x = min(max(x, splat(-60.0F)), splat(60.0F));
  const Floats shifted = x + kRounder;
  const Floats remainder = x - (shifted - kRounder);
  const Floats series =
      (((0.00957010F * remainder + 0.05591786F) * remainder + 0.24024745F) * remainder +
       0.69312181F) *
          remainder +
      1;
  return reinterpret_cast<Floats>(reinterpret_cast<Bits32>(series) +
                                  (reinterpret_cast<Bits32>(shifted) << 23));
}

// Features are in the lanes of the draws, and a band of them shares the reading of the patterns.
constexpr int kDrawVectors = 4;
constexpr Index kDrawBand = kDrawVectors * kWidth;
constexpr Index kPatterns = Index{1} << kPatternUnits;
using PatternSums = float[kPatterns][kDrawBand];

using Quad = Simd<float>::Short;

// Alternates the first two lanes of a and b, or their last two.
template <int From>
RBMNET_INLINE Quad interleave(Quad a, Quad b) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, From, From + 4, From + 1, From + 5);
#else
  return __builtin_shuffle(a, b, Simd<std::uint32_t>::Short{From, From + 4, From + 1, From + 5});
#endif
}

// Sets the sums of the patterns that have one unit on, which is a transposition.
RBMNET_INLINE void begin_patterns(const float* weights, Index height, PatternSums& sums) {
  static_assert(kPatternUnits == 4);
  for (Index at = 0; at < kDrawBand; at += 4) {
    Quad from[4];
    RBMNET_UNROLL
    for (int f = 0; f < 4; ++f) std::memcpy(&from[f], weights + (at + f) * height, sizeof(Quad));
    const Quad a = interleave<0>(from[0], from[2]);
    const Quad b = interleave<0>(from[1], from[3]);
    const Quad c = interleave<2>(from[0], from[2]);
    const Quad d = interleave<2>(from[1], from[3]);
    const Quad to[4] = {interleave<0>(a, b), interleave<2>(a, b), interleave<0>(c, d),
                        interleave<2>(c, d)};
    RBMNET_UNROLL
    for (int unit = 0; unit < 4; ++unit) std::memcpy(&sums[1 << unit][at], &to[unit], sizeof(Quad));
  }
}

// The sum of any other is that of two shorter ones.
RBMNET_INLINE void complete_patterns(PatternSums& sums) {
  for (Index at = 0; at < kDrawBand; at += kWidth) {
    Floats own[kPatterns] = {};
    RBMNET_UNROLL
    for (int pattern = 0; pattern < kPatterns; ++pattern) {
      const int rest = pattern & (pattern - 1);
      if (pattern > 0 && rest == 0) {
        own[pattern] = load(&sums[pattern][at]);
        continue;
      }
      if (pattern > 0) own[pattern] = own[rest] + own[pattern - rest];
      store(&sums[pattern][at], own[pattern]);
    }
  }
}

// One addition from a table stands for the products with a pattern's units.
RBMNET_INLINE void sum_logits(const BitDraw& draw, Index first) {
  static_assert(kPatternsAtOnce * kPatternUnits == kPadding);
  alignas(kVectorBytes) PatternSums sums[kPatternsAtOnce];
  const Index height = padded(draw.units);
  for (Index unit = 0; unit < height; unit += kPadding) {
    for (Index at = 0; at < kPatternsAtOnce; ++at)
      begin_patterns(draw.weights + first * height + unit + at * kPatternUnits, height, sums[at]);
    for (PatternSums& own : sums) complete_patterns(own);
    const bool is_begun = unit > 0 || draw.is_shifted;
    const std::uint8_t* patterns = draw.patterns + unit / kPatternUnits;
    float* logits = draw.logits + first;
    for (Index row = 0; row < draw.rows; ++row) {
      const float* parts[kPatternsAtOnce];
      RBMNET_UNROLL
      for (int at = 0; at < kPatternsAtOnce; ++at) parts[at] = sums[at][patterns[at]];
      RBMNET_UNROLL
      for (int v = 0; v < kDrawVectors; ++v) {
        const Index at = v * kWidth;
        Floats sum = (load(parts[0] + at) + load(parts[1] + at)) +
                     (load(parts[2] + at) + load(parts[3] + at));
        if (is_begun) sum += load(logits + at);
        store(logits + at, sum);
      }
      patterns += patterns_for(draw.units);
      logits += kTileWidth;
    }
  }
}

// Each lane gathers the bits of its own feature.
RBMNET_INLINE void draw_lanes(const BitDraw& draw, Index first) {
  constexpr Index kLaneBits = 32;
  constexpr float kToBinary = -1.44269504F;
  const Floats binary_biases = kToBinary * load(draw.biases + first);
  Bits32 counters{};
  Bits32 salts{};
  for (Index lane = 0; lane < kWidth; ++lane) {
    counters[lane] = static_cast<std::uint32_t>(draw.keys[first + lane]);
    salts[lane] = static_cast<std::uint32_t>(draw.keys[first + lane] >> 32);
  }
  const Index words = words_for(draw.rows);
  const Index height = padded(draw.units);
  for (Index start = 0; start < draw.rows; start += kLaneBits) {
    Bits32 bit = Bits32{} + 1;
    Bits32 bits{};
    for (Index row = start; row < std::min(start + kLaneBits, draw.rows); ++row) {
      __builtin_prefetch(draw.ahead + first * height + std::min(row * kPadding, kWidth * height));
      const Floats uniform = hash_uniforms(counters, salts);
      const Floats odds_against =
          rough_exp2(kToBinary * load(draw.logits + row * kTileWidth + first) + binary_biases);
      bits = uniform * odds_against + uniform <= 1 ? bits | bit : bits;
      bit += bit;
      counters += kGolden;
    }
    for (Index lane = 0; lane < std::min(kWidth, draw.features - first); ++lane) {
      std::uint64_t& word = draw.bits[(first + lane) * words + start / kWordBits];
      word = start % kWordBits == 0 ? bits[lane] : word | std::uint64_t{bits[lane]} << kLaneBits;
    }
  }
}

RBMNET_KERNEL void draw_tile(const BitDraw draw) {
  for (Index first = 0; first < draw.features; first += kWidth) {
    if (first % kDrawBand == 0) sum_logits(draw, first);
    draw_lanes(draw, first);
  }
}

// For positive normal numbers.
RBMNET_INLINE Floats log(Floats x) {
  const auto bits = reinterpret_cast<Ints32>(x);
  const auto mantissa = reinterpret_cast<Floats>((bits & 0x007fffff) | 0x3f800000);
  return __builtin_convertvector((bits >> 23) - 127, Floats) * 0.69314718F +
         log1p_unit<float>(mantissa - 1);
}

// For angles within a quarter turn of zero.
RBMNET_INLINE Floats sin(Floats angle) {
  Floats series = splat(1.0F);
  RBMNET_UNROLL
  for (int term = 11; term > 1; term -= 2) {
    series = 1 - series * (angle * angle) * (1.0F / static_cast<float>(term * (term - 1)));
  }
  return series * angle;
}

// The Box-Muller transform. Vector extensions have no square root.
RBMNET_KERNEL void add_normal_array(float* values, float mean, float sd, Index count,
                                    std::uint64_t key) {
  for (Index at = 0; at < count; at += kWidth) {
    const Floats square = max(-2 * log(uniforms(key, at)), splat(kTinyFloat));
    const Floats angle = (uniforms(key, count + at + kPadding) - 0.5F) * 3.14159265F;
    store(values + at, load(values + at) + mean + sd * exp<float>(0.5F * log(square)) * sin(angle));
  }
}

RBMNET_INLINE Floats sign(Floats x) {
  return (x > 0 ? splat(1.0F) : Floats{}) - (x < 0 ? splat(1.0F) : Floats{});
}

constexpr Index kStepAhead = 1024;

// In solvers/cd/solver.h, `step` is t, `prox_step` is T, `slope` is d and `aim` is z.
template <bool Proximal>
RBMNET_KERNEL void step_tile(const WeightStep s) {
  for (Index i = 0; i < s.features; ++i) {
    const float* own = s.by_feature + i;
    const Floats l1 = splat(own[WeightStep::kL1 * kTileWidth]);
    const Floats l2 = splat(own[WeightStep::kL2 * kTileWidth]);
    const Floats lower = splat(own[WeightStep::kLower * kTileWidth]);
    const Floats upper = splat(own[WeightStep::kUpper * kTileWidth]);
    const Floats center = splat(own[WeightStep::kFeatureCenter * kTileWidth]);
    const Floats feature_step = splat(own[WeightStep::kFeatureStep * kTileWidth]);
    const Floats feature_gradient = splat(own[WeightStep::kFeatureGradient * kTileWidth]);
    const Floats center_move = splat(own[WeightStep::kCenterMove * kTileWidth]);
    const Floats new_variance = splat(own[WeightStep::kNewVariance * kTileWidth]);
    const Floats old_variance = splat(own[WeightStep::kOldVariance * kTileWidth]);
    const float* products = s.gradient + i * s.gradient_stride;
    Floats shift{};
    for (Index j = 0; j < s.height; j += kWidth) {
      const Index at = i * s.height + j;
      __builtin_prefetch(s.weights + at + kStepAhead);
      __builtin_prefetch(s.velocity + at + kStepAhead);
      if constexpr (Proximal) __builtin_prefetch(s.subgradient + at + kStepAhead);
      const Floats old = load(s.weights + at);
      const Floats step = load(s.by_unit + WeightStep::kUnitStep * s.height + j) * feature_step;
      const Floats gradient =
          load(products + j) - center * load(s.by_unit + WeightStep::kUnitGradient * s.height + j) -
          feature_gradient * load(s.by_unit + WeightStep::kUnitCenter * s.height + j);

      const Floats slope = Proximal ? load(s.subgradient + at) : l1 * sign(old) + l2 * old;
      const Floats velocity = s.momentum * load(s.velocity + at) + gradient - slope;
      const Floats prox_step = s.prox_multiple * step;
      // The divisions come first, so that nothing below waits for them.
      const Floats shrinkage = 1 / (1 + prox_step * l2);
      const Floats inverse_prox_step = 1 / (prox_step + kTinyFloat);
      Floats aim = old + s.rate_factor * step * velocity;
      if constexpr (Proximal) aim += prox_step * slope;
      Floats next = Proximal ? soft_threshold(aim, prox_step * l1) * shrinkage : aim;
      // In this order a NaN passes through, for the solver to report.
      next = min(upper, max(lower, next));
      if (s.support != nullptr) next *= load(s.support + at);
      if constexpr (Proximal) store(s.subgradient + at, (aim - next) * inverse_prox_step);
      store(s.velocity + at, velocity);
      store(s.weights + at, next);

      store(s.unit_shifts + j,
            load(s.unit_shifts + j) + (next - old) * center + next * center_move);
      const Floats new_effect = new_variance * next;
      const Floats old_effect = old_variance * old;
      store(s.unit_shifts + s.height + j,
            load(s.unit_shifts + s.height + j) + (new_effect * next - old_effect * old));
      shift += (new_effect - old_effect) * load(s.by_unit + WeightStep::kUnitCenter * s.height + j);
    }
    s.feature_shift[i] = sum_lanes<float>(shift);
  }
}
