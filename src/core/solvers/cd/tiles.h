// The solver's working copy of the data: rows dealt into mini-batches, features cut into tiles.
#ifndef RBMNET_CORE_SOLVERS_CD_TILES_H
#define RBMNET_CORE_SOLVERS_CD_TILES_H

#include <vector>

#include "core/data/data.h"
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

void shuffle(Indices& items, Random& random);

// The fewest batches of at most `most_rows`, as equal in size as they can be.
std::vector<Batch> deal_batches(const Data& data, Index most_rows, Random random);

// The size of an unweighted batch that would be as noisy as these.
double effective_rows(const std::vector<Batch>& batches);

// Up to kTileWidth features of one block. The values alone decide whether they are held densely or
// as cells, so sparse and dense input give the same arithmetic.
class Tile {
 public:
  Tile(const Block& block, Range features);
  // A missing cell is NaN until it is imputed.
  void read(const Data& data, const std::vector<Batch>& batches);

  Range features() const { return features_; }
  bool is_gaussian() const { return is_gaussian_; }
  bool has_offset() const { return has_offset_; }

  // Whether cells() gives a batch's values; values() always does, perhaps through `buffer`.
  bool has_cells() const { return is_sparse_ && !is_gaussian_; }
  Cells cells(const Batch& batch) const;
  ConstSingles values(const Batch& batch, PaddedMatrix& buffer) const;

  bool has_missing(const Batch& batch) const { return !parts_[batch.id].missing.empty(); }

  // Sets each missing cell to value(row, feature).
  template <typename Value>
  void impute(const Batch& batch, Value value) {
    const Part& part = parts_[batch.id];
    for (const Index at : part.missing) {
      if (is_sparse_) {
        Cell& cell = cells_[part.stored.begin + at];
        cell.value = value(cell.place / kTileWidth, cell.place % kTileWidth);
      } else {
        dense_[part.stored.begin + at] = value(at % batch.size(), at / batch.size());
      }
    }
  }

 private:
  struct Part {
    Range stored;
    std::vector<std::uint32_t> missing;  // counted from stored.begin
  };

  void store(const Eigen::MatrixXf& table, const Batch& batch);

  Range features_;
  bool is_gaussian_;
  bool has_offset_;
  bool is_sparse_ = false;
  SingleArray background_;  // each feature's standardised zero
  std::vector<Part> parts_;
  std::vector<float> dense_;
  std::vector<Cell> cells_;
};

std::vector<Tile> cut_tiles(const Data& data, const std::vector<Batch>& batches, Workers& workers);

}  // namespace rbmnet::cd

#endif
