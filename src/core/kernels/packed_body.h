template <typename T, int Count>
RBMNET_INLINE void store_sums(const Vec<T>* vectors, T* sums) {
  store(sums, sum_lanes_of_each<T, Count>(vectors));
  if constexpr (Count > kLanes<T>)
    store_sums<T, Count - kLanes<T>>(vectors + kLanes<T>, sums + kLanes<T>);
}

// Packed columns, and those to fetch into the cache meanwhile.
template <typename T, int Count>
struct ColumnGroup {
  const T* own[Count];
  const T* next[Count];
};

template <typename T, int Lefts, int Rights>
RBMNET_INLINE void add_inner_tile(const T* left, const ColumnGroup<T, Rights>& right, Index length,
                                  double* total, Index stride) {
  Vec<T> parts[Rights * Lefts] = {};
  for (Index at = 0; at < length; at += kLanes<T>) {
    Vec<T> held[Rights];
    RBMNET_UNROLL
    for (int r = 0; r < Rights; ++r) {
      held[r] = load(right.own[r] + at);
      if (kVectorBytes == 64 || at * sizeof(T) % 64 == 0) __builtin_prefetch(right.next[r] + at);
    }
    RBMNET_UNROLL
    for (int l = 0; l < Lefts; ++l) {
      const Vec<T> passing = in_register(load(left + l * length + at));
      RBMNET_UNROLL
      for (int r = 0; r < Rights; ++r) parts[r * Lefts + l] += passing * held[r];
    }
  }
  T sums[Rights * Lefts + kLanes<T>];
  store_sums<T, Rights * Lefts>(parts, sums);
  for (int r = 0; r < Rights; ++r) {
    for (int l = 0; l < Lefts; ++l) total[r * stride + l] += sums[r * Lefts + l];
  }
}

// Covers the left packed columns from `done` on with the tallest tiles that fit.
template <typename T, int Rights, int Lefts = 5>
RBMNET_INLINE void add_inner_column(const Packed<T>& left, const ColumnGroup<T, Rights>& right,
                                    double* total, Index done = 0) {
  for (; done + Lefts <= left.count; done += Lefts) {
    add_inner_tile<T, Lefts, Rights>(left.values + done * left.length, right, left.length,
                                     total + done, left.count);
  }
  if constexpr (Lefts > 1) add_inner_column<T, Rights, Lefts - 1>(left, right, total, done);
}

// Takes the right packed columns from `done` on, in groups and then one by one.
template <typename T, int Rights = kVectorBytes == 64 ? 3 : 2>
RBMNET_KERNEL void add_inner_columns(const Packed<T>& left, const Packed<T>& right, double* total,
                                     Index done) {
  for (; done + Rights <= right.count; done += Rights) {
    ColumnGroup<T, Rights> group;
    RBMNET_UNROLL
    for (int r = 0; r < Rights; ++r) {
      group.own[r] = right.values + (done + r) * right.length;
      group.next[r] = right.values + std::min(done + Rights + r, right.count - 1) * right.length;
    }
    add_inner_column<T, Rights>(left, group, total + done * left.count);
  }
  if constexpr (Rights > 1) add_inner_columns<T, 1>(left, right, total, done);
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
