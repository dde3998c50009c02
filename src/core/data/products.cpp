// The products of Data. A dense block is packed a panel of features at a time.
#include <cmath>
#include <type_traits>

#include "core/data/data.h"
#include "core/kernels/packed.h"
#include "core/kernels/sparse.h"

namespace rbmnet {
namespace {

// Panels that are made on the way stay in the cache, this many samples at a time.
constexpr Index kCachedRows = 48;
constexpr Index kSampleGrain = 8 * kCachedRows;
constexpr Index kSparseGrain = 512;
// How far ahead packing prefetches, and the doubles in a cache line.
constexpr Index kColumnsAhead = 4;
constexpr Index kRowsAhead = 8;
constexpr Index kLineDoubles = 8;

// A sample of almost no weight can have any z.
constexpr float kLargestSingle = 1e15F;
// Smaller activations would make subnormal products in single precision, which are slow.
constexpr double kSmallestActivation = 1e-25;

template <typename T>
T without_subnormals(double activation) {
  const bool is_negligible =
      sizeof(T) < sizeof(double) && std::abs(activation) < kSmallestActivation;
  return static_cast<T>(is_negligible ? 0 : activation);
}

template <typename T>
Table<T> packed_weights(const Matrix& weights, Range features) {
  const Index units = weights.rows();
  const Index height = packed_length(features.size);
  Table<T> packed = Table<T>::Zero(height, units);
  const double* from = &weights(0, features.begin);
  for (Index at = 0; at < features.size; ++at, from += units) {
    T* to = packed.data() + at;
    for (Index unit = 0; unit < units; ++unit) to[unit * height] = static_cast<T>(from[unit]);
  }
  return packed;
}

template <typename T>
void add_unpacked(const Table<T>& packed, Range features, Matrix& total) {
  const Index units = total.rows();
  const Index height = packed.rows();
  double* to = &total(0, features.begin);
  for (Index at = 0; at < features.size; ++at, to += units) {
    const T* from = packed.data() + at;
    for (Index unit = 0; unit < units; ++unit) to[unit] += from[unit * height];
  }
}

// The samples whose activations are not all zero.
struct ActiveSamples {
  explicit ActiveSamples(const Matrix& activations) {
    for (Index row = 0; row < activations.cols(); ++row) {
      if (!are_zeros(&activations(0, row), activations.rows())) rows.push_back(row);
    }
    factors.resize(activations.rows(), length(rows));
    for (Index at = 0; at < length(rows); ++at) {
      for (Index unit = 0; unit < factors.rows(); ++unit)
        factors(unit, at) = without_subnormals<float>(activations(unit, rows[at]));
    }
  }

  void add_correlation(const Table<float>& singles, Table<float>& total) const {
    add_combinations<float>({singles.data(), singles.rows(), length(rows)}, rows.data(),
                            factors.data(), factors.rows(), total.data());
  }

  Indices rows;
  Table<float> factors;
};

SparseVector as_sparse(const StoredColumn& cells) { return {cells.values, cells.rows, cells.size}; }

SparseVector indicator(const std::vector<int>& rows, const Vector& ones) {
  return {ones.data(), rows.data(), length(rows)};
}

}  // namespace

// The trend is left in.
template <typename T>
void Data::pack_with_trend(Range features, Range rows, T* packed) const {
  Eigen::Map<Table<T>> table(packed, packed_length(features.size), rows.size);
  for (Index row = 0; row < rows.size; ++row)
    std::fill_n(packed + row * table.rows() + features.size, table.rows() - features.size, 0);
  const Columns& columns = columns_[block_index(features.begin)];
  for (Index at = 0; at < features.size; ++at) {
    const Index feature = features.begin + at;
    const double center = center_[feature];
    const double gain = 1 / scale_[feature];
    if (columns.is_sparse()) {
      const StoredColumn cells = stored(feature);
      const std::vector<int>& missing = missing_rows(feature);
      for (Index row = 0; row < rows.size; ++row) table(at, row) = static_cast<T>(-center * gain);
      const int* end = cells.rows + cells.size;
      for (const int* row = std::lower_bound(cells.rows, end, rows.begin);
           row != end && *row < rows.end(); ++row) {
        const bool is_missing = std::binary_search(missing.begin(), missing.end(), *row);
        table(at, *row - rows.begin) =
            is_missing ? 0 : static_cast<T>((cells.values[row - cells.rows] - center) * gain);
      }
      continue;
    }
    const auto start = [&](Index of) {
      return columns.values + sources_[of] * samples() + rows.begin;
    };
    // The hardware does not foresee the jump to the next column.
    const double* ahead = start(std::min(feature + kColumnsAhead, features.end() - 1));
    for (Index row = 0; row < rows.size; row += kLineDoubles) __builtin_prefetch(ahead + row);
    const double* values = start(feature);
    const bool is_complete = missing_rows(feature).empty();
    for (Index row = 0; row < rows.size; ++row) {
      const double value = is_complete || !std::isnan(values[row]) ? values[row] : center;
      table(at, row) = static_cast<T>((value - center) * gain);
    }
  }
}

template <typename T>
void Data::pack_panel(Range features, Range rows, T* packed) const {
  Eigen::Map<Table<T>> table(packed, packed_length(features.size), rows.size);
  if (covariates_.has_trend(features)) {
    // In double precision, since the trend may be most of a value.
    Matrix values(table.rows(), table.cols());
    pack_with_trend(features, rows, values.data());
    values.topRows(features.size) -= scale_rows(
        covariates_.trend_of(features, covariates_.design.middleCols(rows.begin, rows.size)),
        gains(features));
    for (Index at = 0; at < features.size; ++at) {
      const std::vector<int>& missing = missing_rows(features.begin + at);
      for (auto row = std::lower_bound(missing.begin(), missing.end(), rows.begin);
           row != missing.end() && *row < rows.end(); ++row) {
        values(at, *row - rows.begin) = 0;
      }
    }
    std::copy_n(values.data(), values.size(), packed);
  } else {
    pack_with_trend(features, rows, packed);
  }
  if constexpr (std::is_same_v<T, float>) {
    table = table.cwiseMax(-kLargestSingle).cwiseMin(kLargestSingle);
  }
}

void Data::keep_singles(Workers& workers) {
  workers.run(length(panels_), [&](Index at) {
    const Range features = panels_[at].features;
    if (!has_singles(features.begin)) return;
    const auto singles = std::make_shared<Eigen::MatrixXf>(packed_length(features.size), samples());
    for (Index row = 0; row < samples(); row += kCachedRows) {
      pack_panel(features, {row, std::min(kCachedRows, samples() - row)}, &(*singles)(0, row));
    }
    panels_[at].singles = singles;
  });
}

void Data::copy_singles(Range features, const Indices& rows, float* table) const {
  const auto is_before = [&](const Panel& panel) { return panel.features.end() <= features.begin; };
  for (auto panel = std::partition_point(panels_.begin(), panels_.end(), is_before);
       panel != panels_.end() && panel->features.begin < features.end(); ++panel) {
    const Index first = std::max(features.begin, panel->features.begin);
    const Index count = std::min(features.end(), panel->features.end()) - first;
    const auto start = [&](Index at) {
      return &(*panel->singles)(first - panel->features.begin, rows[at]);
    };
    for (Index at = 0; at < length(rows); ++at) {
      // The hardware does not foresee the jump to the next row.
      const float* ahead = start(std::min(at + kRowsAhead, length(rows) - 1));
      for (Index cell = 0; cell <= count; cell += 2 * kLineDoubles)
        __builtin_prefetch(ahead + cell, 0, 2);
      std::copy_n(start(at), count, table + at * features.size + first - features.begin);
    }
  }
}

void Data::project_panel(const Panel& panel, Range rows, const Matrix& weights, Precision precision,
                         Matrix& total) const {
  const Range features = panel.features;
  if (are_zeros(&weights(0, features.begin), weights.rows() * features.size)) return;
  const Index height = packed_length(features.size);
  if (precision == Precision::kSingle && panel.singles) {
    const Table<float> left = packed_weights<float>(weights, features);
    return add_inner_products<float>({left.data(), height, left.cols()},
                                     {&(*panel.singles)(0, rows.begin), height, rows.size},
                                     &total(0, rows.begin));
  }
  if (is_as_stored(features)) {
    const Eigen::Map<const Matrix> x(stored(features.begin).values, samples(), features.size);
    total.middleCols(rows.begin, rows.size) +=
        times_t(x.middleRows(rows.begin, rows.size),
                weights.middleCols(features.begin, features.size))
            .transpose();
    return;
  }
  const Matrix left = packed_weights<double>(weights, features);
  Matrix packed(height, kCachedRows);
  for (Index row = rows.begin; row < rows.end(); row += kCachedRows) {
    const Index count = std::min(kCachedRows, rows.end() - row);
    pack_panel(features, {row, count}, packed.data());
    add_inner_products<double>({left.data(), height, left.cols()}, {packed.data(), height, count},
                               &total(0, row));
  }
}

// Standardised values are kept as they came, in a range that single precision may lack.
bool Data::is_standardized(Range features) const {
  const auto is_moved = [&](Index at) {
    return center_[features.begin + at] != 0 || scale_[features.begin + at] != 1;
  };
  return !which(features.size, is_moved).empty() || covariates_.has_trend(features);
}

// Whether z is a run of the columns of a dense x, which needs no packing.
bool Data::is_as_stored(Range features) const {
  const auto is_incomplete = [&](Index at) { return !missing_rows(features.begin + at).empty(); };
  return !columns_[block_index(features.begin)].is_sparse() &&
         sources_[features.end() - 1] - sources_[features.begin] == features.size - 1 &&
         !is_standardized(features) && which(features.size, is_incomplete).empty();
}

template <typename T>
void Data::project_sparse(Range features, const Matrix& weights, Matrix& total) const {
  const Index units = weights.rows();
  const Vector ones = Vector::Ones(has_missing() ? samples() : 0);
  Table<T> sums = Table<T>::Zero(packed_length(units), samples());
  std::vector<T> scaled(sums.rows());
  Vector centering = Vector::Zero(units);
  for (Index feature = features.begin; feature < features.end(); ++feature) {
    const double* own = weights.data() + feature * units;
    const auto scatter = [&](double gain, const SparseVector& cells) {
      for (Index unit = 0; unit < units; ++unit) scaled[unit] = static_cast<T>(gain * own[unit]);
      scatter_column(scaled.data(), sums.rows(), cells, sums.data());
    };
    if (are_zeros(own, units)) continue;
    scatter(1 / scale_[feature], as_sparse(stored(feature)));
    if (center_[feature] == 0) continue;
    centering += center_[feature] / scale_[feature] * weights.col(feature);
    scatter(center_[feature] / scale_[feature], indicator(missing_rows(feature), ones));
  }
  for (Index row = 0; row < samples(); ++row) {
    for (Index unit = 0; unit < units; ++unit)
      total(unit, row) += sums(unit, row) - centering[unit];
  }
  if (covariates_.has_trend(features)) project_trend(features, weights, total);
}

// The trend has low rank, so it is taken from the products of sparse features and not their values.
void Data::project_trend(Range features, const Matrix& weights, Matrix& total) const {
  const Matrix scaled =
      scale_columns(weights.middleCols(features.begin, features.size), gains(features));
  add_times(-times_t(scaled, covariates_.trend.middleCols(features.begin, features.size)),
            covariates_.design, total);
  for (Index feature = features.begin; feature < features.end(); ++feature) {
    for (const int row : missing_rows(feature))
      total.col(row) += covariates_.trend_at(row, feature) * scaled.col(feature - features.begin);
  }
}

void Data::correlate_trend(Range features, const Matrix& activations, Matrix& total) const {
  Matrix sums = times(times_t(activations, covariates_.design),
                      covariates_.trend.middleCols(features.begin, features.size));
  for (Index feature = features.begin; feature < features.end(); ++feature) {
    auto own = sums.col(feature - features.begin);
    for (const int row : missing_rows(feature))
      own -= covariates_.trend_at(row, feature) * activations.col(row);
    total.col(feature) -= own / scale_[feature];
  }
}

// A share of the features has a whole result to clear and add, which must not outweigh its product.
template <typename Project>
Matrix Data::sum_panels(Index units, Index rows, Workers& workers, Project project) const {
  Matrix total = Matrix::Zero(units, rows);
  if (rows <= std::max(kSampleGrain, length(panels_) * kPanelWidth / 4)) {
    return workers.sum_ranges(length(panels_), 1, total, [&](Range part, Matrix& partial) {
      project(part.begin, Range{0, rows}, partial);
    });
  }
  workers.for_ranges(rows, kSampleGrain, [&](Range part) {
    for (Index at = 0; at < length(panels_); ++at) project(at, part, total);
  });
  return total;
}

Matrix Data::project(const PackedTables& weights, Workers& workers) const {
  const Index units = weights[0].cols();
  return sum_panels(units, samples(), workers, [&](Index at, Range part, Matrix& total) {
    const Index height = weights[at].rows();
    add_inner_products<float>({weights[at].data(), height, units},
                              {&(*panels_[at].singles)(0, part.begin), height, part.size},
                              &total(0, part.begin));
  });
}

Matrix Data::project(const Matrix& weights, Workers& workers, Precision precision) const {
  const Matrix zero = Matrix::Zero(weights.rows(), samples());
  Matrix total =
      sum_panels(weights.rows(), samples(), workers, [&](Index at, Range rows, Matrix& sum) {
        project_panel(panels_[at], rows, weights, precision, sum);
      });
  for (Index block = 0; block < length(blocks_); ++block) {
    const Range range = blocks_[block].features;
    if (columns_[block].has_panels()) continue;
    const auto project = precision == Precision::kDouble || is_standardized(range)
                             ? &Data::project_sparse<double>
                             : &Data::project_sparse<float>;
    total += workers.sum_ranges(range.size, range.size / 2 + 1, zero, [&](Range part, Matrix& sum) {
      (this->*project)({range.begin + part.begin, part.size}, weights, sum);
    });
  }
  return total;
}

void Data::correlate_dense(const Matrix& activations, Workers& workers, Precision precision,
                           Matrix& total) const {
  const ActiveSamples active(activations);
  if (active.rows.empty()) return;
  const Indices cached_rows = first_indices(kCachedRows);
  workers.run(length(panels_), [&](Index at) {
    const auto& [features, singles] = panels_[at];
    const Index height = packed_length(features.size);
    if (precision == Precision::kSingle && singles) {
      Table<float> sums = Table<float>::Zero(height, activations.rows());
      active.add_correlation(*singles, sums);
      return add_unpacked(sums, features, total);
    }
    Matrix sums = Matrix::Zero(height, activations.rows());
    Matrix packed(height, kCachedRows);
    for (Index row = 0; row < samples(); row += kCachedRows) {
      const Index count = std::min(kCachedRows, samples() - row);
      pack_panel(features, {row, count}, packed.data());
      add_combinations<double>({packed.data(), height, count}, cached_rows.data(),
                               &activations(0, row), activations.rows(), sums.data());
    }
    add_unpacked(sums, features, total);
  });
}

template <typename T>
void Data::correlate_sparse(Range features, const Matrix& activations, Workers& workers,
                            Matrix& total) const {
  const Index units = activations.rows();
  Table<T> packed = Table<T>::Zero(packed_length(units), samples());
  for (Index row = 0; row < samples(); ++row) {
    for (Index unit = 0; unit < units; ++unit)
      packed(unit, row) = without_subnormals<T>(activations(unit, row));
  }
  const Vector ones = Vector::Ones(samples());
  const Vector activation_sums = times(activations, ones);
  workers.for_ranges(features.size, kSparseGrain, [&](Range part) {
    part.begin += features.begin;
    std::vector<T> sums(packed.rows());
    for (Index feature = part.begin; feature < part.end(); ++feature) {
      double* own = &total(0, feature);
      const auto gather = [&](double gain, const SparseVector& cells) {
        gather_columns(packed.data(), packed.rows(), cells, sums.data());
        for (Index unit = 0; unit < units; ++unit) own[unit] += gain * sums[unit];
      };
      gather(1 / scale_[feature], as_sparse(stored(feature)));
      if (center_[feature] == 0) continue;
      total.col(feature) -= center_[feature] / scale_[feature] * activation_sums;
      gather(center_[feature] / scale_[feature], indicator(missing_rows(feature), ones));
    }
    if (covariates_.has_trend(part)) correlate_trend(part, activations, total);
  });
}

void Data::add_correlation(const Matrix& activations, Workers& workers, Precision precision,
                           Matrix& total) const {
  if (!panels_.empty()) correlate_dense(activations, workers, precision, total);
  for (Index block = 0; block < length(blocks_); ++block) {
    const Range range = blocks_[block].features;
    if (columns_[block].has_panels()) continue;
    precision == Precision::kDouble || is_standardized(range)
        ? correlate_sparse<double>(range, activations, workers, total)
        : correlate_sparse<float>(range, activations, workers, total);
  }
}

void Data::add_correlation(const Matrix& activations, Workers& workers, PackedTables& total) const {
  const ActiveSamples active(activations);
  workers.run(length(panels_),
              [&](Index at) { active.add_correlation(*panels_[at].singles, total[at]); });
}

Matrix Data::correlate(const Matrix& activations, Workers& workers, Precision precision) const {
  Matrix total = Matrix::Zero(activations.rows(), features());
  add_correlation(activations, workers, precision, total);
  return total;
}

}  // namespace rbmnet
