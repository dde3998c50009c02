#include "core/data.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/kernels/product.h"
#include "core/kernels/sparse.h"

namespace rbmnet {
namespace {

constexpr Index kFeatureGrain = 128;
constexpr Index kSampleGrain = 192;

struct OwnedColumns {
  std::vector<double> values;
  std::vector<int> starts{0};
  std::vector<int> rows;
};

// Where a column's stored values lie in Columns::values.
Range stored_range(const Columns& columns, Index column, Index samples) {
  if (!columns.is_sparse()) return {column * samples, samples};
  return {columns.starts[column], columns.starts[column + 1] - columns.starts[column]};
}

Index row_of(const Columns& columns, Range stored, Index at) {
  return columns.is_sparse() ? columns.rows[at] : at - stored.begin;
}

SparseVector sparse_column(const Columns& columns, Index column) {
  const Range stored = stored_range(columns, column, 0);
  return {columns.values + stored.begin, columns.rows + stored.begin, stored.size};
}

SparseVector indicator(const std::vector<int>& rows, const Vector& ones) {
  return {ones.data(), rows.data(), length(rows)};
}

Columns copy_columns(const Columns& source, const Indices& kept, Index samples) {
  const auto owned = std::make_shared<OwnedColumns>();
  if (!source.is_sparse()) owned->values.reserve(kept.size() * samples);
  for (const Index column : kept) {
    const Range stored = stored_range(source, column, samples);
    owned->values.insert(owned->values.end(), source.values + stored.begin,
                         source.values + stored.end());
    if (!source.is_sparse()) continue;
    owned->rows.insert(owned->rows.end(), source.rows + stored.begin, source.rows + stored.end());
    owned->starts.push_back(static_cast<int>(owned->rows.size()));
  }
  return {owned->values.data(), source.is_sparse() ? owned->starts.data() : nullptr,
          owned->rows.data(), owned};
}

}  // namespace

Blocks subset_blocks(const Blocks& blocks, const Indices& features) {
  const auto kept_before = [&](Index feature) {
    return std::lower_bound(features.begin(), features.end(), feature) - features.begin();
  };
  Blocks kept = blocks;
  for (Block& block : kept) {
    const Index begin = kept_before(block.features.begin);
    block.features = {begin, kept_before(block.features.end()) - begin};
  }
  return kept;
}

Data::Data(Blocks blocks, std::vector<Columns> columns, const Vector& weights, Vector offset)
    : blocks_(std::move(blocks)),
      columns_(std::move(columns)),
      share_(weights / weights.sum()),
      total_weight_(weights.sum()),
      offset_(std::move(offset)),
      center_(Vector::Zero(blocks_.back().features.end())),
      scale_(Vector::Ones(center_.size())) {
  for (Index block = 0; block < length(blocks_); ++block) blank_missing_cells(block);
}

void Data::blank_missing_cells(Index block) {
  Columns& columns = columns_[block];
  const Range range = blocks_[block].features;
  if (range.size == 0) return;
  const double* end = columns.values + stored_range(columns, range.size - 1, samples()).end();
  if (std::none_of(columns.values, end, [](double value) { return std::isnan(value); })) return;

  const auto values = std::make_shared<std::vector<double>>(columns.values, end);
  missing_.resize(features());
  for (Index column = 0; column < range.size; ++column) {
    const Range stored = stored_range(columns, column, samples());
    for (Index at = stored.begin; at < stored.end(); ++at) {
      if (!std::isnan((*values)[at])) continue;
      (*values)[at] = 0;
      missing_[range.begin + column].push_back(static_cast<int>(row_of(columns, stored, at)));
    }
  }
  columns.values = values->data();
  columns.owner = values;
}

const std::vector<int>& Data::missing_rows(Index feature) const {
  static const std::vector<int> none;
  return has_missing() ? missing_[feature] : none;
}

void Data::standardize(Vector center, Vector scale) {
  center_ = std::move(center);
  scale_ = std::move(scale);
}

Data Data::subset(const Indices& features) const {
  Data part;
  part.blocks_ = subset_blocks(blocks_, features);
  part.share_ = share_;
  part.total_weight_ = total_weight_;
  part.offset_ = offset_;
  part.standardize(pick(center_, features), pick(scale_, features));
  for (Index block = 0; block < length(blocks_); ++block) {
    const Range kept = part.blocks_[block].features;
    Indices local(features.begin() + kept.begin, features.begin() + kept.end());
    for (Index& column : local) column -= blocks_[block].features.begin;
    part.columns_.push_back(copy_columns(columns_[block], local, samples()));
  }
  const auto is_incomplete = [&](Index feature) { return !missing_rows(feature).empty(); };
  if (std::any_of(features.begin(), features.end(), is_incomplete)) {
    for (const Index feature : features) part.missing_.push_back(missing_[feature]);
  }
  return part;
}

double Data::center_offset() {
  if (offset_.size() == 0) return 0;
  const double mean = offset_.dot(share_);
  offset_.array() -= mean;
  return mean;
}

Index Data::block_index(Index feature) const {
  Index block = 0;
  while (feature >= blocks_[block].features.end()) ++block;
  return block;
}

StoredColumn Data::stored(Index feature) const {
  const Index block = block_index(feature);
  const Columns& columns = columns_[block];
  const Range stored = stored_range(columns, feature - blocks_[block].features.begin, samples());
  return {columns.values + stored.begin,
          columns.is_sparse() ? columns.rows + stored.begin : nullptr, stored.size};
}

Vector Data::column(Index feature) const {
  const StoredColumn cells = stored(feature);
  Vector values = Vector::Zero(samples());
  for (Index at = 0; at < cells.size; ++at) values[cells.row(at)] = cells.values[at];
  values = (values.array() - center_[feature]) / scale_[feature];
  for (const int row : missing_rows(feature)) {
    values[row] = std::numeric_limits<double>::quiet_NaN();
  }
  return values;
}

// The extra last column of `total` collects the centring term, which all samples share.
void Data::add_projection(Index block, Range part, const Matrix& weights, Matrix& total) const {
  const Columns& columns = columns_[block];
  const Index first = blocks_[block].features.begin + part.begin;
  if (weights.middleCols(first, part.size).isZero(0)) return;
  const Matrix scaled = weights.middleCols(first, part.size) *
                        scale_.segment(first, part.size).cwiseInverse().asDiagonal();
  add_times(scaled, center_.segment(first, part.size), total.col(samples()));
  const Vector ones = Vector::Ones(has_missing() ? samples() : 0);
  // A few samples at a time, so that they stay in the cache for every band of units.
  for (Index row = 0; !columns.is_sparse() && row < samples(); row += kSampleGrain) {
    multiply(Product<double>{total.rows(), std::min(kSampleGrain, samples() - row), part.size,
                             scaled.data(), scaled.rows(),
                             columns.values + part.begin * samples() + row, samples(), 1,
                             &total(0, row), total.rows(), true});
  }
  for (Index column = 0; column < part.size; ++column) {
    if (columns.is_sparse() && !scaled.col(column).isZero(0)) {
      scatter_column(scaled.col(column).data(), scaled.rows(),
                     sparse_column(columns, part.begin + column), total.data());
    }
    if (center_[first + column] == 0 || missing_rows(first + column).empty()) continue;
    const Vector centering = center_[first + column] * scaled.col(column);
    scatter_column(centering.data(), scaled.rows(), indicator(missing_rows(first + column), ones),
                   total.data());
  }
}

Matrix Data::project(const Matrix& weights, Workers& workers) const {
  const Matrix zero = Matrix::Zero(weights.rows(), samples() + 1);
  Matrix total = zero;
  for (Index block = 0; block < length(blocks_); ++block) {
    // Each share of the work clears and adds a whole result, which must not outweigh its product.
    const Index count = blocks_[block].features.size;
    const bool is_thin = columns_[block].is_sparse() || samples() > 4 * count;
    const Index grain = is_thin ? count / 2 + 1 : kFeatureGrain;
    total += workers.sum_ranges(count, grain, zero, [&](Range part, Matrix& partial) {
      add_projection(block, part, weights, partial);
    });
  }
  return total.leftCols(samples()).colwise() - total.col(samples());
}

Matrix Data::correlate(const Matrix& codes, Workers& workers) const {
  Matrix result(codes.rows(), features());
  const Vector ones = Vector::Ones(samples());
  const Vector code_sums = codes.rowwise().sum();
  for (Index block = 0; block < length(blocks_); ++block) {
    const Columns& columns = columns_[block];
    workers.for_ranges(blocks_[block].features.size, kFeatureGrain, [&](Range part) {
      const Index first = blocks_[block].features.begin + part.begin;
      if (!columns.is_sparse()) {
        multiply(Product<double>{codes.rows(), part.size, samples(), codes.data(), codes.rows(),
                                 columns.values + part.begin * samples(), 1, samples(),
                                 &result(0, first), result.rows(), false});
      }
      for (Index feature = first; feature < first + part.size; ++feature) {
        auto sums = result.col(feature);
        if (columns.is_sparse()) {
          gather_columns(codes.data(), codes.rows(),
                         sparse_column(columns, part.begin + feature - first), sums.data());
        }
        if (center_[feature] != 0 && !missing_rows(feature).empty()) {
          Vector lacking(codes.rows());
          gather_columns(codes.data(), codes.rows(), indicator(missing_rows(feature), ones),
                         lacking.data());
          sums += center_[feature] * lacking;
        }
        sums = (sums - center_[feature] * code_sums) * (1 / scale_[feature]);
      }
    });
  }
  return result;
}

}  // namespace rbmnet
