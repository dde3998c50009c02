RBMNET_INLINE Doubles exp_or_zero(Doubles x) { return x < -200.0 ? Doubles{} : exp<double>(x); }

RBMNET_INLINE Doubles sigmoid_or_zero(Doubles x) {
  return x < -200.0 ? Doubles{} : sigmoid<double>(x);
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

RBMNET_KERNEL void sigmoid_array(double* values, Index count) {
  transform<sigmoid_or_zero>(values, count);
}

RBMNET_KERNEL void softplus_array(double* values, Index count) {
  transform<softplus<double>>(values, count);
}
