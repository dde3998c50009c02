// Enough independent multiply-adds to fill the pipelines. Returns the number of operations.
RBMNET_KERNEL double multiply_and_add(float* values) {
  constexpr int kChains = 12;
  constexpr int kSteps = 10000;
  Floats sums[kChains];
  RBMNET_UNROLL
  for (int at = 0; at < kChains; ++at) sums[at] = load(values + at * kLanes<float>);
  for (int step = 0; step < kSteps; ++step) {
    RBMNET_UNROLL
    for (int at = 0; at < kChains; ++at) sums[at] = sums[at] * 0.5F + 1;
  }
  RBMNET_UNROLL
  for (int at = 0; at < kChains; ++at) store(values + at * kLanes<float>, sums[at]);
  return 2.0 * kChains * kSteps * kLanes<float>;
}
