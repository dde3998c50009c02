// Vector types and functions for kernel bodies; each_isa.h includes it once per instruction set.

using Floats = float __attribute__((vector_size(kVectorBytes)));
using Doubles = double __attribute__((vector_size(kVectorBytes)));
using Bits32 = std::uint32_t __attribute__((vector_size(kVectorBytes)));
using Bits64 = std::uint64_t __attribute__((vector_size(kVectorBytes)));

template <typename T>
struct Simd;

template <>
struct Simd<float> {
  using Vec = Floats;
  using Half = float __attribute__((vector_size(kVectorBytes / 2)));
  using Short = float __attribute__((vector_size(16)));
  using Bits = Bits32;
  static constexpr int kMantissaBits = 23;
  static constexpr int kExponentBias = 127;
  static constexpr int kExpTerms = 6;
  static constexpr int kLogTerms = 6;
  static constexpr float kExpLimit = 80;
};

template <>
struct Simd<double> {
  using Vec = Doubles;
  using Half = double __attribute__((vector_size(kVectorBytes / 2)));
  using Short = double __attribute__((vector_size(16)));
  using Bits = Bits64;
  static constexpr int kMantissaBits = 52;
  static constexpr int kExponentBias = 1023;
  static constexpr int kExpTerms = 12;
  static constexpr int kLogTerms = 16;
  static constexpr double kExpLimit = 700;
};

template <>
struct Simd<std::uint32_t> {
  using Vec = Bits32;
  using Half = std::uint32_t __attribute__((vector_size(kVectorBytes / 2)));
  using Short = std::uint32_t __attribute__((vector_size(16)));
};

template <typename T>
using Vec = typename Simd<T>::Vec;

template <typename T>
constexpr Index kLanes = kVectorBytes / sizeof(T);

template <typename T>
RBMNET_INLINE Vec<T> load(const T* from) {
  Vec<T> value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
RBMNET_INLINE void store(T* to, Vec<T> value) {
  std::memcpy(to, &value, sizeof value);
}

// Subtracting zero is exact for every value, so compilers reduce this to a broadcast.
template <typename T>
RBMNET_INLINE Vec<T> splat(T value) {
  return value - Vec<T>{};
}

template <typename V>
RBMNET_INLINE V max(V a, V b) {
  return a > b ? a : b;
}

template <typename V>
RBMNET_INLINE V min(V a, V b) {
  return a < b ? a : b;
}

template <typename V>
RBMNET_INLINE V abs(V x) {
  return max(x, -x);
}

template <typename V>
RBMNET_INLINE V soft_threshold(V x, V threshold) {
  return x - min(max(x, -threshold), threshold);
}

// The compiler must then hold it in a register, and not read it again at each use.
template <typename V>
RBMNET_INLINE V in_register(V x) {
#if RBMNET_HAS_AVX2
  __asm__("" : "+v"(x));
#endif
  return x;
}

// A vector folded to 128 bits.
template <typename T>
RBMNET_INLINE typename Simd<T>::Short fold(Vec<T> x) {
  if constexpr (kVectorBytes == 16) {
    return x;
  } else {
    typename Simd<T>::Half halves[2];
    std::memcpy(halves, &x, sizeof x);
    const auto half = halves[0] + halves[1];
    typename Simd<T>::Short parts[kVectorBytes / 32];
    std::memcpy(parts, &half, sizeof half);
    if constexpr (kVectorBytes > 32) parts[0] += parts[1];
    return parts[0];
  }
}

template <typename T>
RBMNET_INLINE T sum_lanes(Vec<T> x) {
  const auto sums = fold<T>(x);
  if constexpr (sizeof(T) == 4) return (sums[0] + sums[2]) + (sums[1] + sums[3]);
  return sums[0] + sums[1];
}

// Adds the lanes that are `Gap` apart. The first vector's sums go to the lower of each two.
template <int Gap, typename V, int... Lane>
RBMNET_INLINE V fold_together(V first, V second, std::integer_sequence<int, Lane...> /*lanes*/) {
  return V{((Lane & Gap) == 0 ? first[Lane] : second[Lane])...} +
         V{((Lane & Gap) == 0 ? first[Lane ^ Gap] : second[Lane ^ Gap])...};
}

// Lane i is sum_lanes() of vector i, for a third of the cost. Lanes from `Count` on are of no use.
template <typename T, int Count, int First = 0, int Gap = 1>
RBMNET_INLINE Vec<T> sum_lanes_of_each(const Vec<T>* vectors) {
  if constexpr (Gap == kLanes<T>) {
    return vectors[First];
  } else {
    constexpr int kSecond = First + Gap < Count ? First + Gap : First;
    return fold_together<Gap>(sum_lanes_of_each<T, Count, First, 2 * Gap>(vectors),
                              sum_lanes_of_each<T, Count, kSecond, 2 * Gap>(vectors),
                              std::make_integer_sequence<int, kLanes<T>>());
  }
}

// The argument is clamped to kExpLimit either way, so the result is a positive normal number.
template <typename T>
RBMNET_INLINE Vec<T> exp(Vec<T> x) {
  using Bits = typename Simd<T>::Bits;
  constexpr T kRounder = static_cast<T>(3ULL << (Simd<T>::kMantissaBits - 1));
  constexpr T kLog2High = 0.693359375;
  constexpr T kLog2Low = static_cast<T>(-2.121944400546905827679e-4);
  x = min(max(x, splat<T>(-Simd<T>::kExpLimit)), splat<T>(Simd<T>::kExpLimit));
  const Vec<T> shifted = x * static_cast<T>(1.4426950408889634) + kRounder;
  const Vec<T> exponent = shifted - kRounder;
  const Vec<T> remainder = x - exponent * kLog2High - exponent * kLog2Low;

  double factorial = 1;
  RBMNET_UNROLL
  for (int term = 2; term <= Simd<T>::kExpTerms; ++term) factorial *= term;
  Vec<T> series = splat(static_cast<T>(1 / factorial));
  RBMNET_UNROLL
  for (int term = Simd<T>::kExpTerms; term > 0; --term) {
    factorial /= term;
    series = series * remainder + static_cast<T>(1 / factorial);
  }
  const Bits power = (reinterpret_cast<Bits>(shifted) + Simd<T>::kExponentBias)
                     << Simd<T>::kMantissaBits;
  return series * reinterpret_cast<Vec<T>>(power);
}

// log(1 + x) for x in [0, 1], by the series of 2 atanh(x / (2 + x)).
template <typename T>
RBMNET_INLINE Vec<T> log1p_unit(Vec<T> x) {
  const Vec<T> ratio = x / (x + 2);
  const Vec<T> square = ratio * ratio;
  Vec<T> series{};
  RBMNET_UNROLL
  for (int term = Simd<T>::kLogTerms - 1; term >= 0; --term) {
    series = series * square + static_cast<T>(2.0 / (2 * term + 1));
  }
  return series * ratio;
}

template <typename T>
RBMNET_INLINE Vec<T> sigmoid(Vec<T> x) {
  return 1 / (1 + exp<T>(-x));
}

template <typename T>
RBMNET_INLINE Vec<T> softplus(Vec<T> x) {
  return max(x, Vec<T>{}) + log1p_unit<T>(exp<T>(-abs(x)));
}
