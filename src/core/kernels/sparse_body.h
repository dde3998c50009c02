template <typename T, int Vectors>
RBMNET_INLINE void gather_cell(const T* band, Index rows, const SparseVector& sparse, Index at,
                               Vec<T> (&sums)[Vectors]) {
  const T* column = band + sparse.positions[at] * rows;
  const auto value = static_cast<T>(sparse.values[at]);
  RBMNET_UNROLL
  for (int v = 0; v < Vectors; ++v) sums[v] += load(column + v * kLanes<T>) * value;
}

// Odd and even cells have sums of their own, so that neither waits for the other.
template <typename T>
RBMNET_KERNEL void gather_bands(const T* matrix, Index rows, const SparseVector sparse, T* sums) {
  constexpr int kVectors = kPackMultiple / kLanes<T>;
  for (Index row = 0; row < rows; row += kPackMultiple) {
    Vec<T> even[kVectors] = {};
    Vec<T> odd[kVectors] = {};
    Index at = 0;
    for (; at + 2 <= sparse.count; at += 2) {
      gather_cell<T>(matrix + row, rows, sparse, at, even);
      gather_cell<T>(matrix + row, rows, sparse, at + 1, odd);
    }
    if (at < sparse.count) gather_cell<T>(matrix + row, rows, sparse, at, even);
    RBMNET_UNROLL
    for (int v = 0; v < kVectors; ++v) store(sums + row + v * kLanes<T>, even[v] + odd[v]);
  }
}

template <typename T>
RBMNET_KERNEL void scatter_bands(const T* column, Index rows, const SparseVector sparse,
                                 T* matrix) {
  constexpr int kVectors = kPackMultiple / kLanes<T>;
  for (Index row = 0; row < rows; row += kPackMultiple) {
    Vec<T> held[kVectors];
    RBMNET_UNROLL
    for (int v = 0; v < kVectors; ++v) held[v] = load(column + row + v * kLanes<T>);
    for (Index at = 0; at < sparse.count; ++at) {
      T* to = matrix + sparse.positions[at] * rows + row;
      const auto value = static_cast<T>(sparse.values[at]);
      RBMNET_UNROLL
      for (int v = 0; v < kVectors; ++v)
        store(to + v * kLanes<T>, load(to + v * kLanes<T>) + held[v] * value);
    }
  }
}
