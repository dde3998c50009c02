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

void Tile::read(const std::vector<Batch>& batches) {
  const Data& data = problem_.data;
  missing_.resize(batches.size());
  if (is_gaussian() && data.has_singles(features_.begin) && !data.has_missing()) {
    return starts_.resize(batches.size() + 1);
  }
  Eigen::MatrixXf table(data.samples(), features_.size);
  std::vector<char> is_zero(table.size(), 1);
  for (Index column = 0; column < features_.size; ++column) {
    std::copy_n(data.column(features_.begin + column).data(), table.rows(), &table(0, column));
    const StoredColumn stored = data.stored(features_.begin + column);
    for (Index at = 0; at < stored.size; ++at)
      is_zero[column * table.rows() + stored.row(at)] = stored.value(at) == 0 ? 1 : 0;
  }
  const Index nonzero = table.size() - std::count(table.data(), table.data() + table.size(), 0.0F);
  is_sparse_ = !is_gaussian() && static_cast<double>(nonzero) <
                                     kMostSparseDensity * static_cast<double>(table.size());
  if (is_sparse_ && nonzero * kWordBits > table.size() &&
      std::count(table.data(), table.data() + table.size(), 1.0F) == nonzero)
    return read_bits(table, batches);
  if (is_sparse_ || !data.has_singles(features_.begin)) {
    background_ = tabulate<SingleArray>(features_.size, [&](Index at) {
      return -data.center()[features_.begin + at] / data.scale()[features_.begin + at];
    });
  }
  for (const Batch& batch : batches) {
    for (Index column = 0; column < features_.size; ++column) {
      for (Index row = 0; row < batch.size(); ++row) {
        const float value = table(batch.rows[row], column);
        if (std::isnan(value)) {
          missing_[batch.id].push_back(static_cast<std::uint32_t>(length(cells_) - starts_.back()));
        } else if (background_.size() == 0 ||
                   is_zero[column * table.rows() + batch.rows[row]] != 0) {
          continue;
        }
        cells_.push_back({static_cast<std::uint32_t>(row * kTileWidth + column), value});
      }
    }
    starts_.push_back(length(cells_));
  }
  cells_.shrink_to_fit();
}

void Tile::read_bits(const Eigen::MatrixXf& table, const std::vector<Batch>& batches) {
  for (const Batch& batch : batches) {
    const Index words = words_for(batch.size());
    bits_.resize(starts_.back() + features_.size * words);
    for (Index column = 0; column < features_.size; ++column) {
      for (Index row = 0; row < batch.size(); ++row) {
        bits_[starts_.back() + column * words + row / kWordBits] |=
            std::uint64_t{table(batch.rows[row], column) != 0} << row % kWordBits;
      }
    }
    starts_.push_back(length(bits_));
  }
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

ConstSingles Tile::values(const Batch& batch, PaddedMatrix& buffer) const {
  buffer.reshape(features_.size, batch.size());
  Singles table(buffer.col(0), features_.size, batch.size());
  if (background_.size() == 0) {
    problem_.data.copy_singles(features_, batch.rows, table.data());
  } else {
    for (Index row = 0; row < batch.size(); ++row)
      std::copy_n(background_.data(), features_.size, &table(0, row));
    const Covariates& covariates = problem_.data.covariates();
    if (covariates.has_trend(features_)) {
      const Matrix trend =
          scale_rows(covariates.trend_of(features_, pick_columns(covariates.design, batch.rows)),
                     problem_.data.gains(features_));
      for (Index at = 0; at < trend.size(); ++at) table(at) -= static_cast<float>(trend(at));
    }
  }
  const Cells own = cells(batch);
  for (const Cell* cell = own.begin; cell != own.end; ++cell)
    table(cell->place % kTileWidth, cell->place / kTileWidth) = cell->value;
  return {table.data(), table.rows(), table.cols()};
}

std::vector<Tile> cut_tiles(const Problem& problem, const std::vector<Batch>& batches,
                            Workers& workers) {
  std::vector<Tile> tiles;
  for (const Block& block : problem.data.blocks()) {
    for (Index first = block.features.begin; first < block.features.end(); first += kTileWidth) {
      tiles.emplace_back(problem, Range{first, std::min(kTileWidth, block.features.end() - first)});
    }
  }
  workers.run(length(tiles), [&](Index at) { tiles[at].read(batches); });
  return tiles;
}

}  // namespace rbmnet::cd
