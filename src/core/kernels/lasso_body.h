// The vectors in a band: as many as the registers hold, and then as few as a packed column has.
constexpr int kWideBand = kVectorBytes == 64 ? 15 : 10;
constexpr int kNarrowBand = kVectorBytes == 64 ? 1 : 2;

template <typename T>
RBMNET_INLINE Vec<T> load_entry(const LassoArray<T>& array, Index row, Index unit) {
  return load(array.values + row + unit * array.stride);
}

// Takes from `sums` the first `count` units of the solution, each times its factor.
template <typename T, int Vectors>
RBMNET_INLINE void subtract_units(const T* solution, Index stride, const T* factors, Index count,
                                  Vec<T> (&sums)[Vectors]) {
  for (Index unit = 0; unit < count; ++unit, solution += stride) {
    const Vec<T> factor = splat(factors[unit]);
    RBMNET_UNROLL
    for (int v = 0; v < Vectors; ++v) sums[v] -= factor * load(solution + v * kLanes<T>);
  }
}

template <typename T, int Vectors>
RBMNET_INLINE void update_unit(const LassoBatch<T>& batch, Index first, Index unit, const T* ahead,
                               T* solution) {
  const T* gram = batch.gram + unit * batch.units;
  T* own = solution + first + unit * batch.features;
  Vec<T> pull[Vectors];
  RBMNET_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    pull[v] = load(batch.linear + first + unit * batch.features + v * kLanes<T>) +
              gram[unit] * load(own + v * kLanes<T>);
  }
  subtract_units(solution + first, batch.features, gram, batch.units, pull);
  RBMNET_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    const Index row = first + v * kLanes<T>;
    if (v * kVectorBytes % 64 == 0) __builtin_prefetch(ahead + row + unit * batch.features, 0, 2);
    const Vec<T> free = soft_threshold(pull[v], load_entry(batch.l1, row, unit)) /
                        (gram[unit] + load_entry(batch.l2, row, unit));
    store(own + v * kLanes<T>,
          min(max(free, load_entry(batch.lower, row, unit)), load_entry(batch.upper, row, unit)));
  }
}

// Features are the inner loop, so that one update need not wait for the last.
template <typename T>
RBMNET_KERNEL void sweep_batch(const LassoBatch<T> batch, int sweeps, T* solution) {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const T* ahead = batch.ahead[sweep % 2] != nullptr ? batch.ahead[sweep % 2] : solution;
    for (Index unit = 0; unit < batch.units; ++unit) {
      Index first = 0;
      for (; first + kWideBand * kLanes<T> <= batch.features; first += kWideBand * kLanes<T>) {
        update_unit<T, kWideBand>(batch, first, unit, ahead, solution);
      }
      for (; first < batch.features; first += kNarrowBand * kLanes<T>) {
        update_unit<T, kNarrowBand>(batch, first, unit, ahead, solution);
      }
    }
  }
}

template <int Vectors>
RBMNET_INLINE void add_unit_losses(const LassoBatch<float>& batch, Index first, Index unit,
                                   const float* solution, float* losses, float* squares) {
  const float* gram = batch.gram + unit * batch.units;
  const Index start = first + unit * batch.features;
  Floats pull[Vectors];
  RBMNET_UNROLL
  for (int v = 0; v < Vectors; ++v) pull[v] = load(batch.linear + start + v * kLanes<float>);
  subtract_units(solution + first, batch.features, gram, unit, pull);
  RBMNET_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    const Index row = first + v * kLanes<float>;
    const Floats own = load(solution + start + v * kLanes<float>);
    const Floats penalty = abs(own) * load_entry(batch.l1, row, unit);
    store(losses + row, load(losses + row) + own * (gram[unit] * own - 2 * pull[v]) + 2 * penalty);
    store(squares + row, load(squares + row) + own * own);
  }
}

RBMNET_KERNEL void sum_losses(const LassoBatch<float> batch, const float* solution, float* losses,
                              float* squares) {
  constexpr Index kWidth = kLanes<float>;
  std::memset(losses, 0, sizeof(float) * static_cast<std::size_t>(batch.features));
  std::memset(squares, 0, sizeof(float) * static_cast<std::size_t>(batch.features));
  for (Index unit = 0; unit < batch.units; ++unit) {
    Index first = 0;
    for (; first + kWideBand * kWidth <= batch.features; first += kWideBand * kWidth) {
      add_unit_losses<kWideBand>(batch, first, unit, solution, losses, squares);
    }
    for (; first < batch.features; first += kNarrowBand * kWidth) {
      add_unit_losses<kNarrowBand>(batch, first, unit, solution, losses, squares);
    }
  }
}

RBMNET_KERNEL void scale_columns(const LassoChange change, float* weights) {
  for (Index start = 0; start < change.features * change.units; start += change.features) {
    for (Index at = 0; at < change.features; at += kLanes<float>)
      store(weights + start + at, load(change.after + start + at) * load(change.precision + at));
  }
}

RBMNET_KERNEL ChangeSums measure_columns(const LassoChange change, float* squares,
                                         float* is_nonzero) {
  Floats largest{};
  Floats total{};
  Floats nonzero{};
  for (Index at = 0; at < change.features; at += kLanes<float>) {
    const Floats precision = load(change.precision + at);
    Floats own_largest{};
    Floats own_total{};
    Floats own_nonzero{};
    for (Index unit = 0, place = at; unit < change.units; ++unit, place += change.features) {
      const Floats loading = load(change.after + place);
      const Floats step = loading - load(change.before + place);
      const Floats size = step * step * change.variances[unit];
      const Floats flag = loading != 0 ? splat(1.0F) : Floats{};
      own_largest = max(own_largest, size);
      own_total += size;
      own_nonzero += flag;
      store(squares + place, loading * loading * precision);
      store(is_nonzero + place, flag);
    }
    largest = max(largest, own_largest * precision);
    total += own_total * precision;
    nonzero += own_nonzero;
  }
  float most = 0;
  for (Index lane = 0; lane < kLanes<float>; ++lane)
    most = most < largest[lane] ? largest[lane] : most;
  return {most, sum_lanes<float>(total), sum_lanes<float>(nonzero)};
}
