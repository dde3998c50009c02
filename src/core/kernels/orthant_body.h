// `V` is a vector of doubles, or one double.
template <typename V>
RBMNET_INLINE V read(const double* values, Index at) {
  V value;
  std::memcpy(&value, values + at, sizeof value);
  return value;
}

template <bool Stops, typename V>
RBMNET_INLINE void visit_variables(const Orthant& from, const double* derivatives,
                                   const double* aims, double* results, Index at) {
  const V zero{};
  const V position = read<V>(from.position, at);
  const V l1 = read<V>(from.l1, at);
  const V lower = read<V>(from.lower, at);
  const V upper = read<V>(from.upper, at);
  const V derivative = read<V>(derivatives, at);
  V result;
  // In this order of min() and max(), a NaN passes through.
  if constexpr (Stops) {
    const V aim = read<V>(aims, at);
    const V side = position != 0 ? position : -derivative;
    result = (l1 > 0 ? aim * side : zero) < 0 ? zero : min(upper, max(lower, aim));
    result = derivative == 0 ? position : result;
  } else {
    // At most one side leads down.
    const V rightward = min(zero, derivative + (position >= 0 ? l1 : -l1));
    const V leftward = max(zero, derivative + (position > 0 ? l1 : -l1));
    result = (position < upper ? rightward : zero) + (position > lower ? leftward : zero);
  }
  std::memcpy(results + at, &result, sizeof result);
}

template <bool Stops>
RBMNET_KERNEL void each_variable(const Orthant from, const double* derivatives, const double* aims,
                                 double* results) {
  Index at = 0;
  for (; at + kLanes<double> <= from.count; at += kLanes<double>) {
    visit_variables<Stops, Doubles>(from, derivatives, aims, results, at);
  }
  for (; at < from.count; ++at)
    visit_variables<Stops, double>(from, derivatives, aims, results, at);
}
