#include "core/solvers/cd/tiles.h"

#include <algorithm>
#include <cmath>

namespace rbmnet::cd {
namespace {

// Above this share of non-zeros, dense products are the faster and take no more memory.
constexpr double kMostSparseDensity = 0.4;

}  // namespace

void shuffle(Indices& items, Random& random) {
  for (Index left = length(items); left > 1; --left) {
    std::swap(items[left - 1], items[random.below(left)]);
  }
}

std::vector<Batch> deal_batches(const Data& data, Index most_rows, Random random) {
  const Index samples = data.samples();
  const Index count = (samples - 1) / most_rows + 1;
  Indices order = first_indices(samples);
  shuffle(order, random);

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

Tile::Tile(const Block& block, Range features)
    : features_(features),
      is_gaussian_(block.family == FamilyId::kGaussian),
      has_offset_(block.has_offset) {}

void Tile::read(const Data& data, const std::vector<Batch>& batches) {
  Eigen::MatrixXf table(data.samples(), features_.size);
  background_.resize(features_.size);
  Index stored = 0;
  for (Index column = 0; column < features_.size; ++column) {
    const Index feature = features_.begin + column;
    table.col(column) = data.column(feature).cast<float>();
    background_[column] = static_cast<float>(-data.center()[feature] / data.scale()[feature]);
    stored += (table.col(column).array() != background_[column]).count();
  }
  is_sparse_ = static_cast<double>(stored) < kMostSparseDensity * static_cast<double>(table.size());
  if (is_sparse_) {
    cells_.reserve(stored);
  } else {
    dense_.reserve(table.size());
  }
  parts_.reserve(batches.size());
  for (const Batch& batch : batches) store(table, batch);
}

void Tile::store(const Eigen::MatrixXf& table, const Batch& batch) {
  const auto count = [&] { return is_sparse_ ? length(cells_) : length(dense_); };
  Part part{{count(), 0}, {}};
  for (Index column = 0; column < features_.size; ++column) {
    const float background = background_[column];
    for (Index row = 0; row < batch.size(); ++row) {
      const float value = table(batch.rows[row], column);
      if (is_sparse_ && value == background) continue;
      if (std::isnan(value)) {
        part.missing.push_back(static_cast<std::uint32_t>(count() - part.stored.begin));
      }
      if (is_sparse_) {
        cells_.push_back({static_cast<std::uint32_t>(row * kTileWidth + column), value});
      } else {
        dense_.push_back(value);
      }
    }
  }
  part.stored.size = count() - part.stored.begin;
  part.missing.shrink_to_fit();
  parts_.push_back(std::move(part));
}

Cells Tile::cells(const Batch& batch) const {
  const Range stored = parts_[batch.id].stored;
  return {cells_.data() + stored.begin, cells_.data() + stored.end()};
}

ConstSingles Tile::values(const Batch& batch, PaddedMatrix& buffer) const {
  if (!is_sparse_) {
    // The products jump from column to column, which the hardware would not foresee.
    constexpr Index kCacheLine = 16;
    const Range stored = parts_[batch.id].stored;
    for (Index at = stored.begin; at < stored.end(); at += kCacheLine)
      __builtin_prefetch(&dense_[at]);
    return {dense_.data() + stored.begin, batch.size(), features_.size};
  }
  buffer.reshape(batch.size(), features_.size);
  Singles table(buffer.col(0), batch.size(), features_.size);
  table.rowwise() = background_.matrix().transpose();
  const Cells stored = cells(batch);
  for (const Cell* cell = stored.begin; cell != stored.end; ++cell) {
    table(cell->place / kTileWidth, cell->place % kTileWidth) = cell->value;
  }
  return {table.data(), table.rows(), table.cols()};
}

std::vector<Tile> cut_tiles(const Data& data, const std::vector<Batch>& batches, Workers& workers) {
  std::vector<Tile> tiles;
  for (const Block& block : data.blocks()) {
    for (Index first = block.features.begin; first < block.features.end(); first += kTileWidth) {
      tiles.emplace_back(block, Range{first, std::min(kTileWidth, block.features.end() - first)});
    }
  }
  workers.run(length(tiles), [&](Index at) { tiles[at].read(data, batches); });
  return tiles;
}

}  // namespace rbmnet::cd
