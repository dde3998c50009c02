RBMNET_INLINE Doubles load_entry(const LassoArray& array, Index row, Index unit) {
  return load(array.values + row + unit * array.stride);
}

RBMNET_INLINE void update_unit(const LassoBatch& batch, Index first, Index unit, double* solution) {
  constexpr int kVectors = 4;
  const double* gram = batch.gram + unit * batch.units;
  double* own = solution + first + unit * batch.features;
  Doubles pull[kVectors];
  RBMNET_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    pull[v] = load(batch.linear + first + unit * batch.features + v * kLanes<double>) +
              gram[unit] * load(own + v * kLanes<double>);
  }
  for (Index other = 0; other < batch.units; ++other) {
    const Doubles overlap = splat(gram[other]);
    const double* values = solution + first + other * batch.features;
    RBMNET_UNROLL
    for (int v = 0; v < kVectors; ++v) pull[v] -= overlap * load(values + v * kLanes<double>);
  }
  RBMNET_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const Index row = first + v * kLanes<double>;
    const Doubles step = 1 / (gram[unit] + load_entry(batch.l2, row, unit));
    const Doubles free = soft_threshold(pull[v], load_entry(batch.l1, row, unit)) * step;
    store(own + v * kLanes<double>,
          min(max(free, load_entry(batch.lower, row, unit)), load_entry(batch.upper, row, unit)));
  }
}

// Features are the inner loop, so that one update need not wait for the last.
RBMNET_KERNEL void sweep_batch(const LassoBatch batch, int sweeps, double* solution) {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (Index unit = 0; unit < batch.units; ++unit) {
      for (Index first = 0; first < batch.features; first += 4 * kLanes<double>) {
        update_unit(batch, first, unit, solution);
      }
    }
  }
}
