// The samples-by-features table, dense or sparse, seen through a standardisation.
#ifndef RBMNET_CORE_DATA_H
#define RBMNET_CORE_DATA_H

#include <cstdint>
#include <memory>
#include <vector>

#include "core/linalg.h"
#include "core/parallel.h"

namespace rbmnet {

enum class FamilyId : std::uint8_t { kGaussian, kBinomial };

// Neighbouring features of one family.
struct Block {
  FamilyId family;
  Range features;
  bool has_offset;
};
using Blocks = std::vector<Block>;

// The columns of one block, column-major or in compressed sparse columns. The memory is the
// caller's unless `owner` holds it.
struct Columns {
  const double* values = nullptr;
  const int* starts = nullptr;  // null when dense
  const int* rows = nullptr;
  std::shared_ptr<const void> owner;

  bool is_sparse() const { return starts != nullptr; }
};

// The stored values of one feature. Those of a sparse feature leave out its zeros.
struct StoredColumn {
  const double* values;
  const int* rows;  // null when dense
  Index size;

  Index row(Index at) const { return rows == nullptr ? at : rows[at]; }
};

// The model sees z = (x - center) / scale. Neither is applied to the stored values, so the input is
// not copied and stays sparse. Only a block with missing cells is copied, to store those as zero.
class Data {
 public:
  // NaN marks a missing cell. `offset` has one value a sample, or none.
  Data(Blocks blocks, std::vector<Columns> columns, const Vector& weights, Vector offset);

  Index samples() const { return share_.size(); }
  Index features() const { return center_.size(); }
  const Blocks& blocks() const { return blocks_; }
  const Block& block_of(Index feature) const { return blocks_[block_index(feature)]; }
  const std::vector<Columns>& columns() const { return columns_; }

  // The sample weights, scaled to sum to one, and their sum before that.
  const Vector& share() const { return share_; }
  double total_weight() const { return total_weight_; }
  const Vector& offset() const { return offset_; }
  bool has_offset() const { return offset_.size() > 0; }
  double offset_of(Index sample) const { return has_offset() ? offset_[sample] : 0; }

  bool has_missing() const { return !missing_.empty(); }
  // The samples that lack a feature, in increasing order.
  const std::vector<int>& missing_rows(Index feature) const;

  // Zero and one until standardize() is called.
  const Vector& center() const { return center_; }
  const Vector& scale() const { return scale_; }
  void standardize(Vector center, Vector scale);

  // A copy of some features, given in increasing order. Emptied blocks stay in the list.
  Data subset(const Indices& features) const;

  // Subtracts the weighted mean from the offset, and returns it.
  double center_offset();

  // x of one feature, with zero where it is missing.
  StoredColumn stored(Index feature) const;
  // z of one feature, with NaN where it is missing.
  Vector column(Index feature) const;

  // In both products a missing cell counts as z = 0.
  // weights (k x features) * z', which is k x samples.
  Matrix project(const Matrix& weights, Workers& workers) const;
  // codes (k x samples) * z, which is k x features.
  Matrix correlate(const Matrix& codes, Workers& workers) const;

 private:
  Data() = default;
  Index block_index(Index feature) const;
  void blank_missing_cells(Index block);
  void add_projection(Index block, Range part, const Matrix& weights, Matrix& total) const;

  Blocks blocks_;
  std::vector<Columns> columns_;
  Vector share_;
  double total_weight_ = 0;
  Vector offset_;
  std::vector<std::vector<int>> missing_;
  Vector center_;
  Vector scale_;
};

// The blocks that remain when only some features, in increasing order, are kept.
Blocks subset_blocks(const Blocks& blocks, const Indices& features);

}  // namespace rbmnet

#endif
