// A band is `Vectors` whole vectors of rows and then `Rest` single rows.
template <int Vectors, int Rest>
RBMNET_KERNEL void gather_band(const double* matrix, Index stride, const SparseVector sparse,
                               double* sums) {
  Doubles wide[Vectors + 1] = {};
  double remainder[Rest + 1] = {};
  for (Index at = 0; at < sparse.count; ++at) {
    const double* column = matrix + sparse.positions[at] * stride;
    RBMNET_UNROLL
    for (int v = 0; v < Vectors; ++v)
      wide[v] += load(column + v * kLanes<double>) * sparse.values[at];
    RBMNET_UNROLL
    for (int r = 0; r < Rest; ++r)
      remainder[r] += column[Vectors * kLanes<double> + r] * sparse.values[at];
  }
  for (int v = 0; v < Vectors; ++v) store(sums + v * kLanes<double>, wide[v]);
  for (int r = 0; r < Rest; ++r) sums[Vectors * kLanes<double> + r] = remainder[r];
}

template <int Vectors, int Rest>
RBMNET_KERNEL void scatter_band(const double* __restrict from, Index stride,
                                const SparseVector sparse, double* __restrict matrix) {
  for (Index at = 0; at < sparse.count; ++at) {
    double* column = matrix + sparse.positions[at] * stride;
    const double value = sparse.values[at];
    RBMNET_UNROLL
    for (Index row = 0; row < Vectors * kLanes<double>; row += kLanes<double>) {
      store(column + row, load(column + row) + load(from + row) * value);
    }
    RBMNET_UNROLL
    for (Index row = Vectors * kLanes<double>; row < Vectors * kLanes<double> + Rest; ++row)
      column[row] += from[row] * value;
  }
}

// Takes the widest band that fits, again and again.
template <bool Gathers, int Vectors, int Rest>
RBMNET_INLINE void take_bands(const double* from, Index rows, const SparseVector& sparse,
                              double* to, Index& done) {
  constexpr Index kWidth = Vectors * kLanes<double> + Rest;
  for (; done + kWidth <= rows; done += kWidth) {
    (Gathers ? gather_band<Vectors, Rest> : scatter_band<Vectors, Rest>)(from + done, rows, sparse,
                                                                         to + done);
  }
}

template <bool Gathers>
RBMNET_KERNEL void sparse_product(const double* from, Index rows, const SparseVector& sparse,
                                  double* to) {
  Index done = 0;
  take_bands<Gathers, 4, 0>(from, rows, sparse, to, done);
  take_bands<Gathers, 2, 2>(from, rows, sparse, to, done);
  take_bands<Gathers, 2, 0>(from, rows, sparse, to, done);
  take_bands<Gathers, 1, 0>(from, rows, sparse, to, done);
  take_bands<Gathers, 0, 1>(from, rows, sparse, to, done);
}
