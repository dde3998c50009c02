RBMNET_INLINE Doubles exp_or_zero(Doubles x) { return x < -200.0 ? Doubles{} : exp<double>(x); }

RBMNET_INLINE Doubles sigmoid_or_zero(Doubles x) {
  return x < -200.0 ? Doubles{} : sigmoid<double>(x);
}

// Splits x into a power of two and a mantissa in [1, 2).
RBMNET_INLINE Doubles logarithm(Doubles x) {
  const auto bits = reinterpret_cast<Bits64>(x);
  const auto mantissa = reinterpret_cast<Doubles>((bits & ((1ULL << 52) - 1)) | (1023ULL << 52));
  const auto exponent = reinterpret_cast<Doubles>((bits >> 52) | (1075ULL << 52)) - (0x1p52 + 1023);
  return exponent * 0.6931471805599453 + log1p_unit<double>(mantissa - 1);
}

template <typename T, Vec<T> (*Function)(Vec<T>)>
RBMNET_INLINE void transform(T* values, Index count) {
  Index at = 0;
  for (; at + kLanes<T> <= count; at += kLanes<T>) {
    store(values + at, Function(load(values + at)));
  }
  if (at == count) return;
  const std::size_t bytes = sizeof(T) * static_cast<std::size_t>(count - at);
  Vec<T> tail{};
  std::memcpy(&tail, values + at, bytes);
  tail = Function(tail);
  std::memcpy(values + at, &tail, bytes);
}

RBMNET_KERNEL void exp_array(double* values, Index count) {
  transform<double, exp_or_zero>(values, count);
}

RBMNET_KERNEL void log_array(double* values, Index count) {
  transform<double, logarithm>(values, count);
}

RBMNET_KERNEL void sigmoid_array(double* values, Index count) {
  transform<double, sigmoid_or_zero>(values, count);
}

template <typename T>
RBMNET_KERNEL void softplus_array(T* values, Index count) {
  // In one loop the chain of operations is too long for the processor to overlap many vectors.
  constexpr Index kRun = 32 * kLanes<T>;
  Index first = 0;
  for (; first + kRun <= count; first += kRun) {
    T* run = values + first;
    T odds[kRun];
    for (Index at = 0; at < kRun; at += kLanes<T>) store(odds + at, exp<T>(-abs(load(run + at))));
    for (Index at = 0; at < kRun; at += kLanes<T>)
      store(run + at, max(load(run + at), Vec<T>{}) + log1p_unit<T>(load(odds + at)));
  }
  transform<T, softplus<T>>(values + first, count - first);
}
