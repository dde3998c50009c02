// One register tile. A last vector that would pass the final row moves back to end on it, and
// then repeats some lanes of its neighbour, so no size needs padding.
template <typename T, int Vectors, int Cols>
RBMNET_INLINE void multiply_tile(const Product<T>& p, Index row, Index col) {
  Index starts[Vectors];
  Vec<T> sums[Vectors][Cols];
  RBMNET_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    starts[v] = row + v * kLanes<T>;
    if (v == Vectors - 1) starts[v] = std::min(starts[v], p.rows - kLanes<T>);
    RBMNET_UNROLL
    for (int c = 0; c < Cols; ++c) {
      sums[v][c] = p.accumulate ? load(p.out + starts[v] + (col + c) * p.out_stride) : Vec<T>{};
    }
  }
  const T* left = p.left;
  const T* right = p.right + col * p.right_col_stride;
  for (Index k = 0; k < p.depth; ++k) {
    Vec<T> column[Vectors];
    RBMNET_UNROLL
    for (int v = 0; v < Vectors; ++v) column[v] = load(left + k * p.left_stride + starts[v]);
    RBMNET_UNROLL
    for (int c = 0; c < Cols; ++c) {
      const Vec<T> factor = splat(right[k * p.right_row_stride + c * p.right_col_stride]);
      RBMNET_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[v][c] += column[v] * factor;
    }
  }
  RBMNET_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    RBMNET_UNROLL
    for (int c = 0; c < Cols; ++c) store(p.out + starts[v] + (col + c) * p.out_stride, sums[v][c]);
  }
}

template <typename T, int Vectors, int Cols>
RBMNET_KERNEL void multiply_band(const Product<T> p, Index row) {
  Index col = 0;
  for (; col + Cols <= p.cols; col += Cols) multiply_tile<T, Vectors, Cols>(p, row, col);
  for (; col + 2 <= p.cols; col += 2) multiply_tile<T, Vectors, 2>(p, row, col);
  if (col < p.cols) multiply_tile<T, Vectors, 1>(p, row, col);
}

template <typename T>
RBMNET_KERNEL void multiply_short_columns(const Product<T>& p) {
  for (Index col = 0; col < p.cols; ++col) {
    for (Index row = 0; row < p.rows; ++row) {
      T sum = p.accumulate ? p.out[row + col * p.out_stride] : 0;
      for (Index k = 0; k < p.depth; ++k) {
        sum += p.left[row + k * p.left_stride] *
               p.right[k * p.right_row_stride + col * p.right_col_stride];
      }
      p.out[row + col * p.out_stride] = sum;
    }
  }
}

template <typename T>
RBMNET_KERNEL void multiply_in_bands(const Product<T>& p) {
  if (p.rows < kLanes<T>) return multiply_short_columns(p);
  if (p.rows == kLanes<T>) return multiply_band<T, 1, 8>(p, 0);
  // The last band has two vectors or more, so that its overlap stays inside it.
  Index vectors = (p.rows + kLanes<T> - 1) / kLanes<T>;
  Index row = 0;
  for (; vectors == 3 || vectors > 4; vectors -= 3, row += 3 * kLanes<T>) {
    multiply_band<T, 3, 4>(p, row);
  }
  for (; vectors > 0; vectors -= 2, row += 2 * kLanes<T>) multiply_band<T, 2, 6>(p, row);
}

// A band of rows may run on into the next column, whose lanes are dropped.
RBMNET_KERNEL void sum_squares_in_bands(const double* matrix, Index rows, Index cols,
                                        const double* weights, double* sums) {
  for (Index first = 0; first < rows; first += kLanes<double>) {
    Doubles band{};
    Index col = 0;
    for (; col * rows + first + kLanes<double> <= rows * cols; ++col) {
      const Doubles values = load(matrix + col * rows + first);
      band += weights[col] * values * values;
    }
    for (Index row = first; row < std::min(first + kLanes<double>, rows); ++row) {
      sums[row] = band[row - first];
      for (Index last = col; last < cols; ++last)
        sums[row] += weights[last] * matrix[last * rows + row] * matrix[last * rows + row];
    }
  }
}
