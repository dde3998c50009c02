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

template <Doubles (*Function)(Doubles)>
RBMNET_INLINE void transform(double* values, Index count) {
  Index at = 0;
  for (; at + kLanes<double> <= count; at += kLanes<double>) {
    store(values + at, Function(load(values + at)));
  }
  if (at == count) return;
  const std::size_t bytes = sizeof(double) * static_cast<std::size_t>(count - at);
  Doubles tail{};
  std::memcpy(&tail, values + at, bytes);
  tail = Function(tail);
  std::memcpy(values + at, &tail, bytes);
}

RBMNET_KERNEL void exp_array(double* values, Index count) { transform<exp_or_zero>(values, count); }

RBMNET_KERNEL void log_array(double* values, Index count) { transform<logarithm>(values, count); }

RBMNET_KERNEL void sigmoid_array(double* values, Index count) {
  transform<sigmoid_or_zero>(values, count);
}

RBMNET_KERNEL void softplus_array(double* values, Index count) {
  transform<softplus<double>>(values, count);
}
