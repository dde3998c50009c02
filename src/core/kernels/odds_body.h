// The first vector is made in a register, as loads of values just stored one by one would stall.
RBMNET_KERNEL void multiply_patterns(double first, const double* factors, Index patterns,
                                     double* products) {
  if (patterns < kLanes<double>) {
    products[0] = first;
    if (patterns > 1) products[1] = first * factors[0];
    return;
  }
  Bits64 lanes{};
  RBMNET_UNROLL
  for (int lane = 0; lane < kLanes<double>; ++lane) lanes[lane] = lane;
  Doubles head = splat(first);
  RBMNET_UNROLL
  for (unsigned size = 1; size < kLanes<double>; size *= 2, ++factors) {
    head *= (lanes & size) != 0 ? splat(*factors) : splat(1.0);
  }
  store(products, head);
  for (Index size = kLanes<double>; size < patterns; size *= 2, ++factors) {
    for (Index at = 0; at < size; at += kLanes<double>) {
      store(products + size + at, *factors * load(products + at));
    }
  }
}

template <int Features>
RBMNET_INLINE void multiply_features(const FactoredOdds& odds, Index first, double* product) {
  const Index rows = odds.rows;
  const double* low = odds.low + first * rows;
  for (Index column = 0; column < odds.columns; ++column, product += rows) {
    Doubles high[Features];
    RBMNET_UNROLL
    for (int f = 0; f < Features; ++f) {
      high[f] = splat(odds.high[(first + f) * odds.columns + column]);
    }
    for (Index row = 0; row < rows; row += kLanes<double>) {
      Doubles running = load(product + row);
      RBMNET_UNROLL
      for (int f = 0; f < Features; ++f) running *= load(low + f * rows + row) * high[f] + 1;
      store(product + row, running);
    }
  }
}

RBMNET_KERNEL void multiply_all_features(const FactoredOdds& odds, double* product) {
  Index first = 0;
  for (; first + 8 <= odds.features; first += 8) multiply_features<8>(odds, first, product);
  for (; first < odds.features; ++first) multiply_features<1>(odds, first, product);
}

// Two columns of states share each division.
RBMNET_INLINE void sum_column_pair(const double* low, Index rows, const double* high,
                                   const double* state_weights, double* by_row, double* by_column) {
  const Doubles first_high = splat(high[0]);
  const Doubles second_high = splat(high[1]);
  Doubles first_sum{};
  Doubles second_sum{};
  for (Index row = 0; row < rows; row += kLanes<double>) {
    const Doubles first_odds = load(low + row) * first_high;
    const Doubles second_odds = load(low + row) * second_high;
    const Doubles both = first_odds * second_odds;
    const Doubles inverse = 1 / ((both + first_odds) + (second_odds + 1));
    const Doubles first = load(state_weights + row) * ((both + first_odds) * inverse);
    const Doubles second = load(state_weights + rows + row) * ((both + second_odds) * inverse);
    first_sum += first;
    second_sum += second;
    store(by_row + row, load(by_row + row) + (first + second));
  }
  by_column[0] = sum_lanes<double>(first_sum);
  by_column[1] = sum_lanes<double>(second_sum);
}

RBMNET_INLINE double sum_column(const double* low, Index rows, double high,
                                const double* state_weights, double* by_row) {
  Doubles sum{};
  for (Index row = 0; row < rows; row += kLanes<double>) {
    const Doubles odds = load(low + row) * high;
    const Doubles term = load(state_weights + row) * odds / (1 + odds);
    sum += term;
    store(by_row + row, load(by_row + row) + term);
  }
  return sum_lanes<double>(sum);
}

RBMNET_KERNEL void sum_all_features(const FactoredOdds& odds, const double* state_weights,
                                    double* by_row, double* by_column) {
  const Index rows = odds.rows;
  const Index columns = odds.columns;
  std::memset(by_row, 0, sizeof(double) * static_cast<std::size_t>(rows * odds.features));
  for (Index f = 0; f < odds.features; ++f, by_row += rows, by_column += columns) {
    const double* low = odds.low + f * rows;
    const double* high = odds.high + f * columns;
    Index at = 0;
    for (; at + 2 <= columns; at += 2) {
      sum_column_pair(low, rows, high + at, state_weights + at * rows, by_row, by_column + at);
    }
    if (at < columns) {
      by_column[at] = sum_column(low, rows, high[at], state_weights + at * rows, by_row);
    }
  }
}
