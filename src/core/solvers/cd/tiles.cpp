#include "core/solvers/cd/tiles.h"

#include <algorithm>
#include <cmath>

namespace rbmnet::cd {

std::vector<Batch> deal_batches(const Data& data, Index most_rows, Random random) {
  const Index samples = data.samples();
  const Index count = (samples - 1) / most_rows + 1;
  Indices order = first_indices(samples);
  random.shuffle(order);

  std::vector<Batch> batches;
  for (Index id = 0; id < count; ++id) {
    Indices rows(order.begin() + id * samples / count, order.begin() + (id + 1) * samples / count);
    std::sort(rows.begin(), rows.end());
    Vector offsets = Vector::Zero(length(rows));
    if (data.has_offset()) offsets = pick(data.offset(), rows);
    batches.push_back({id, rows, pick(data.share(), rows) * static_cast<double>(count), offsets});
  }
  return batches;
}

double effective_rows(const std::vector<Batch>& batches) {
  double squares = 0;
  for (const Batch& batch : batches) squares += batch.weights.squaredNorm();
  return static_cast<double>(batches.size()) / squares;
}

// Calls visit(sample, column, z) wherever x is not zero, column by column.
template <typename Visit>
void Tile::for_each_cell(Visit visit) const {
  const Data& data = problem_.data;
  for (Index column = 0; column < features_.size; ++column) {
    const Index feature = features_.begin + column;
    const StoredColumn stored = data.stored(feature);
    const Vector standardized = is_gaussian() ? data.column(feature) : Vector();
    const std::vector<int>& missing = data.missing_rows(feature);
    auto next_missing = missing.begin();
    for (Index at = 0; at < stored.size; ++at) {
      const Index sample = stored.row(at);
      if (next_missing != missing.end() && *next_missing == sample) {
        ++next_missing;
        visit(sample, column, std::numeric_limits<float>::quiet_NaN());
      } else if (stored.values[at] != 0) {
        const double z = standardized.size() > 0 ? standardized[sample] : stored.values[at];
        visit(sample, column, static_cast<float>(z));
      }
    }
  }
}

void Tile::read(const std::vector<Batch>& batches, const std::vector<Position>& positions) {
  const Data& data = problem_.data;
  missing_.resize(batches.size());
  starts_.assign(batches.size() + 1, 0);
  if (!is_gaussian()) {
    Index nonzero = 0;
    Index ones = 0;
    for_each_cell([&](Index, Index, float value) {
      ++nonzero;
      ones += value == 1 ? 1 : 0;
    });
    const Index size = data.samples() * features_.size;
    is_sparse_ = static_cast<double>(nonzero) < kMostSparseDensity * static_cast<double>(size);
    if (is_sparse_ && nonzero * kWordBits > size && ones == nonzero)
      return read_bits(batches, positions);
  }
  if (is_sparse_ || !data.has_singles(features_.begin)) {
    background_ = tabulate<SingleArray>(features_.size, [&](Index at) {
      return -data.center()[features_.begin + at] / data.scale()[features_.begin + at];
    });
  }
  if (background_.size() > 0 || data.has_missing()) read_cells(positions);
}

void Tile::read_bits(const std::vector<Batch>& batches, const std::vector<Position>& positions) {
  for (const Batch& batch : batches)
    starts_[batch.id + 1] = starts_[batch.id] + features_.size * words_for(batch.size());
  bits_.resize(starts_.back());
  for_each_cell([&](Index sample, Index column, float) {
    const auto [id, row] = positions[sample];
    bits_[starts_[id] + column * words_for(batches[id].size()) + row / kWordBits] |=
        std::uint64_t{1} << row % kWordBits;
  });
}

void Tile::read_cells(const std::vector<Position>& positions) {
  const auto is_kept = [&](float value) { return background_.size() > 0 || std::isnan(value); };
  for_each_cell([&](Index sample, Index, float value) {
    if (is_kept(value)) ++starts_[positions[sample].batch + 1];
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  cells_.resize(starts_.back());
  Indices next = starts_;
  for_each_cell([&](Index sample, Index column, float value) {
    if (!is_kept(value)) return;
    const auto [id, row] = positions[sample];
    if (std::isnan(value))
      missing_[id].push_back(static_cast<std::uint32_t>(next[id] - starts_[id]));
    cells_[next[id]++] = {static_cast<std::uint32_t>(row * kTileWidth + column), value};
  });
}

void Tile::add_inputs(const Batch& batch, const ConstSingles& weights, PaddedMatrix& buffer,
                      PaddedMatrix& total) const {
  if (!is_sparse_) return add_product(weights, values(batch, buffer), total);
  if (bits_.empty()) return add_to_rows(cells(batch), weights.data(), total.rows(), total.col(0));
  add_to_rows(bitmap(batch), weights.data(), total.rows(), total.col(0));
}

void Tile::add_statistics(const Batch& batch, const PaddedMatrix& activations, PaddedMatrix& buffer,
                          PaddedMatrix& total) const {
  if (!is_sparse_) return add_product(activations.all(), values(batch, buffer).transpose(), total);
  const float* by_row = activations.col(0);
  if (bits_.empty()) return add_to_features(cells(batch), by_row, total.rows(), total.col(0));
  add_to_features(bitmap(batch), by_row, total.rows(), total.col(0));
}

void Tile::fill_background(const Batch& batch, float* table) const {
  for (Index row = 0; row < batch.size(); ++row)
    std::copy_n(background_.data(), features_.size, table + row * features_.size);
  const Covariates& covariates = problem_.data.covariates();
  if (!covariates.has_trend(features_)) return;
  const Matrix trend =
      scale_rows(covariates.trend_of(features_, pick_columns(covariates.design, batch.rows)),
                 problem_.data.gains(features_));
  for (Index at = 0; at < trend.size(); ++at) table[at] -= static_cast<float>(trend(at));
}

ConstSingles Tile::values(const Batch& batch, PaddedMatrix& buffer) const {
  buffer.reshape(features_.size, batch.size());
  float* table = buffer.col(0);
  if (background_.size() > 0) {
    fill_background(batch, table);
  } else {
    problem_.data.copy_singles(features_, batch.rows, table);
  }
  const Cells own = cells(batch);
  for (const Cell* cell = own.begin; cell != own.end; ++cell)
    table[cell->place / kTileWidth * features_.size + cell->place % kTileWidth] = cell->value;
  return {table, features_.size, batch.size()};
}

std::vector<Tile> cut_tiles(const Problem& problem, const std::vector<Batch>& batches,
                            Workers& workers) {
  std::vector<Tile> tiles;
  for (const Block& block : problem.data.blocks()) {
    for (Index first = block.features.begin; first < block.features.end(); first += kTileWidth) {
      tiles.emplace_back(problem, Range{first, std::min(kTileWidth, block.features.end() - first)});
    }
  }
  std::vector<Position> positions(problem.data.samples());
  for (const Batch& batch : batches) {
    for (Index row = 0; row < batch.size(); ++row) positions[batch.rows[row]] = {batch.id, row};
  }
  workers.run(length(tiles), [&](Index at) { tiles[at].read(batches, positions); });
  return tiles;
}

}  // namespace rbmnet::cd
