// The data as the solver reads it: rows dealt into mini-batches, features cut into tiles.
#ifndef RBMNET_CORE_SOLVERS_CD_TILES_H
#define RBMNET_CORE_SOLVERS_CD_TILES_H

#include <vector>

#include "core/model/problem.h"
#include "core/solvers/cd/padded_matrix.h"
#include "core/support/random.h"

namespace rbmnet::cd {

struct Batch {
  Index id;
  Indices rows;
  // The rows' shares times the number of batches, so that an epoch counts each row once.
  Vector weights;
  Vector offsets;  // zeros without an offset

  Index size() const { return length(rows); }
};

// A sample's batch, and its row there.
struct Position {
  Index batch;
  Index row;
};

// The fewest batches of at most `most_rows`, as equal in size as they can be.
std::vector<Batch> deal_batches(const Data& data, Index most_rows, Random random);

// The size of an unweighted batch that would be as noisy as these.
double effective_rows(const std::vector<Batch>& batches);

// Up to kTileWidth features of one block. Dense values stay in the data's working copy, and the
// tile holds only its missing cells. Of sparse values it holds the non-zero cells, sorted by batch,
// or a bitmap if that is smaller. The values alone decide which, so sparse and dense input give the
// same arithmetic.
class Tile {
 public:
  Tile(const Problem& problem, Range features) : problem_(problem), features_(features) {}
  // A missing cell is NaN until it is imputed.
  void read(const std::vector<Batch>& batches, const std::vector<Position>& positions);

  Range features() const { return features_; }
  bool is_gaussian() const { return problem_.visible.family(features_.begin).is_gaussian(); }
  bool has_offset() const { return problem_.visible.offset_gain[features_.begin] != 0; }
  // Of a tile that is not Gaussian: whether its biases differ between samples.
  bool is_shifted() const { return has_offset() || problem_.data.covariates().has_strata(); }

  // A batch's values, as features x rows in `buffer`. It is for tiles that are not sparse.
  ConstSingles values(const Batch& batch, PaddedMatrix& buffer) const;
  // The products with a batch's values: units x rows from the weights, and units x features from
  // the activations.
  void add_inputs(const Batch& batch, const ConstSingles& weights, PaddedMatrix& buffer,
                  PaddedMatrix& total) const;
  void add_statistics(const Batch& batch, const PaddedMatrix& activations, PaddedMatrix& buffer,
                      PaddedMatrix& total) const;

  bool has_missing(const Batch& batch) const { return !missing_[batch.id].empty(); }

  // Sets each missing cell to value(row, feature).
  template <typename Value>
  void impute(const Batch& batch, Value value) {
    for (const std::uint32_t at : missing_[batch.id]) {
      Cell& cell = cells_[starts_[batch.id] + at];
      cell.value = value(cell.place / kTileWidth, cell.place % kTileWidth);
    }
  }

 private:
  template <typename Visit>
  void for_each_cell(Visit visit) const;
  void read_bits(const std::vector<Batch>& batches, const std::vector<Position>& positions);
  void read_cells(const std::vector<Position>& positions);
  void fill_background(const Batch& batch, float* table) const;
  Cells cells(const Batch& batch) const {
    return {cells_.data() + starts_[batch.id], cells_.data() + starts_[batch.id + 1]};
  }
  Bitmap bitmap(const Batch& batch) const {
    return {&bits_[starts_[batch.id]], features_.size, words_for(batch.size())};
  }

  const Problem& problem_;
  Range features_;
  bool is_sparse_ = false;
  // What a cell that the tile does not hold is: each feature's zero, standardised. It is empty if
  // such cells are read from the working copy.
  SingleArray background_;
  std::vector<Cell> cells_;
  std::vector<std::uint64_t> bits_;                  // in place of the cells
  Indices starts_;                                   // of each batch, among the cells or the bits
  std::vector<std::vector<std::uint32_t>> missing_;  // counted from each batch's start
};

std::vector<Tile> cut_tiles(const Problem& problem, const std::vector<Batch>& batches,
                            Workers& workers);

}  // namespace rbmnet::cd

#endif
