// It fetches the right packed columns at `ahead` into the cache meanwhile.
template <typename T, int Lefts, int Rights>
RBMNET_INLINE void add_inner_tile(const T* left, const T* right, const T* ahead, Index length,
                                  double* total, Index stride) {
  Vec<T> sums[Rights][Lefts] = {};
  for (Index at = 0; at < length; at += kLanes<T>) {
    __builtin_prefetch(ahead + Rights * at);
    Vec<T> held[Rights];
    RBMNET_UNROLL
    for (int r = 0; r < Rights; ++r) held[r] = load(right + r * length + at);
    RBMNET_UNROLL
    for (int l = 0; l < Lefts; ++l) {
      const Vec<T> passing = in_register(load(left + l * length + at));
      RBMNET_UNROLL
      for (int r = 0; r < Rights; ++r) sums[r][l] += passing * held[r];
    }
  }
  RBMNET_UNROLL
  for (int r = 0; r < Rights; ++r) {
    double* column = total + r * stride;
    RBMNET_UNROLL
    for (int l = 0; l + 1 < Lefts; l += 2) {
      const auto pair = sum_lanes<T>(sums[r][l], sums[r][l + 1]);
      column[l] += pair[0];
      column[l + 1] += pair[1];
    }
    if constexpr (Lefts % 2 == 1) column[Lefts - 1] += sum_lanes<T>(sums[r][Lefts - 1]);
  }
}

// Covers the left packed columns from `done` on with the tallest tiles that fit.
template <typename T, int Rights, int Lefts = 5>
RBMNET_INLINE void add_inner_column(const Packed<T>& left, const T* right, const T* ahead,
                                    double* total, Index done = 0) {
  for (; done + Lefts <= left.count; done += Lefts) {
    add_inner_tile<T, Lefts, Rights>(left.values + done * left.length, right, ahead, left.length,
                                     total + done, left.count);
  }
  if constexpr (Lefts > 1) add_inner_column<T, Rights, Lefts - 1>(left, right, ahead, total, done);
}

template <typename T>
RBMNET_KERNEL void add_inner_columns(const Packed<T> left, const Packed<T> right, double* total) {
  for (Index at = 0; at < right.count; at += 2) {
    const T* packed = right.values + at * right.length;
    const T* ahead = at + 4 <= right.count ? packed + 2 * right.length : packed;
    if (at + 1 < right.count) {
      add_inner_column<T, 2>(left, packed, ahead, total + at * left.count);
    } else {
      add_inner_column<T, 1>(left, packed, ahead, total + at * left.count);
    }
  }
}

// Adds a group of the chosen packed columns to the outputs, over one band of their length.
template <typename T, int Group, int Vectors>
RBMNET_INLINE void combine_band(const Packed<T>& from, const Index* chosen, const Index* next,
                                const T* factors, Index outputs, T* total, Index at) {
  Vec<T> held[Group][Vectors];
  RBMNET_UNROLL
  for (int g = 0; g < Group; ++g) {
    RBMNET_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      held[g][v] = load(from.values + chosen[g] * from.length + at + v * kLanes<T>);
      // The hardware does not foresee the jump to the next group.
      if (v * kVectorBytes % 64 == 0)
        __builtin_prefetch(from.values + next[g] * from.length + at + v * kLanes<T>);
    }
  }
  for (Index output = 0; output < outputs; ++output) {
    T* column = total + output * from.length + at;
    Vec<T> sums[Vectors];
    RBMNET_UNROLL
    for (int v = 0; v < Vectors; ++v) sums[v] = load(column + v * kLanes<T>);
    RBMNET_UNROLL
    for (int g = 0; g < Group; ++g) {
      const Vec<T> share = splat(factors[output + g * outputs]);
      RBMNET_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[v] += share * held[g][v];
    }
    RBMNET_UNROLL
    for (int v = 0; v < Vectors; ++v) store(column + v * kLanes<T>, sums[v]);
  }
}

// Takes the chosen packed columns from `done` on, in the largest groups that fit.
template <typename T, int Group = 6>
RBMNET_KERNEL void combine_columns(const Packed<T> from, const Index* chosen, const T* factors,
                                   Index outputs, T* total, Index done) {
  constexpr int kBand = kVectorBytes == 64 ? 3 : 2;
  for (; done + Group <= from.count; done += Group) {
    const Index* own = chosen + done;
    const Index* next = done + 2 * Group <= from.count ? own + Group : own;
    const T* factor = factors + done * outputs;
    Index at = 0;
    for (; at + kBand * kLanes<T> <= from.length; at += kBand * kLanes<T>) {
      combine_band<T, Group, kBand>(from, own, next, factor, outputs, total, at);
    }
    for (; kPackMultiple % (kBand * kLanes<T>) != 0 && at < from.length; at += kLanes<T>) {
      combine_band<T, Group, 1>(from, own, next, factor, outputs, total, at);
    }
  }
  if constexpr (Group > 1)
    combine_columns<T, Group / 2>(from, chosen, factors, outputs, total, done);
}
