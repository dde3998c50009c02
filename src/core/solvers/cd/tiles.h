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

// Where a sample is among the batches.
struct Seat {
  Index batch;
  Index row;
};

// The fewest batches of at most `most_rows`, as equal in size as they can be.
std::vector<Batch> deal_batches(const Data& data, Index most_rows, Random random);

// The size of an unweighted batch that would be as noisy as these.
double effective_rows(const std::vector<Batch>& batches);

// Room for a batch's values, features x rows. Memory gives up one long run of a sample's values
// sooner than several short ones, so the working copy is read for some tiles at once.
struct Strip {
  PaddedMatrix values;
  Range features{0, 0};  // of the working copy, that it holds
  Index batch = 0;
};
using StridedSingles = Eigen::Map<Eigen::MatrixXf, 0, Eigen::OuterStride<>>;

// Up to kTileWidth features of one block. Dense values stay in the data's working copy, and the
// tile holds only the missing cells; otherwise it holds all but the zeros, by batch, and as bits
// where those take less room. The values alone decide which, so sparse and dense input give the
// same arithmetic.
class Tile {
 public:
  Tile(const Problem& problem, Range features) : problem_(problem), features_(features) {}
  // A missing cell is NaN until it is imputed.
  void read(const std::vector<Batch>& batches, const std::vector<Seat>& seats);

  Range features() const { return features_; }
  bool is_gaussian() const { return problem_.visible.family(features_.begin).is_gaussian(); }
  bool has_offset() const { return problem_.visible.offset_gain[features_.begin] != 0; }
  // Of a tile that is not Gaussian: whether its biases differ between samples.
  bool is_shifted() const { return has_offset() || problem_.data.covariates().has_strata(); }

  // A batch's values, as features x rows in `buffer`. It is for Gaussian tiles.
  StridedSingles values(const Batch& batch, Strip& buffer) const;
  // The products with a batch's values: units x rows from the weights, and units x features from
  // the activations.
  void add_inputs(const Batch& batch, const ConstSingles& weights, Strip& buffer,
                  PaddedMatrix& total) const;
  void add_statistics(const Batch& batch, const PaddedMatrix& activations, Strip& buffer,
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
  void read_bits(const std::vector<Batch>& batches, const std::vector<Seat>& seats);
  void read_cells(const std::vector<Seat>& seats);
  StridedSingles copied_values(const Batch& batch, Strip& buffer) const;
  StridedSingles background_values(const Batch& batch, Strip& buffer) const;
  Cells cells(const Batch& batch) const {
    return {cells_.data() + starts_[batch.id], cells_.data() + starts_[batch.id + 1]};
  }
  Bitmap bitmap(const Batch& batch) const {
    return {&bits_[starts_[batch.id]], features_.size, words_for(batch.size())};
  }

  const Problem& problem_;
  Range features_;
  bool is_sparse_ = false;
  // Each feature's standardised zero but for the trend, or empty where the working copy is the
  // background.
  SingleArray background_;
  std::vector<Cell> cells_;
  std::vector<std::uint64_t> bits_;  // in place of the cells
  Indices starts_;
  std::vector<std::vector<std::uint32_t>> missing_;  // counted from each batch's start
};

std::vector<Tile> cut_tiles(const Problem& problem, const std::vector<Batch>& batches,
                            Workers& workers);

}  // namespace rbmnet::cd

#endif
