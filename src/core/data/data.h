// The samples-by-features table, dense or sparse, seen through a standardisation.
#ifndef RBMNET_CORE_DATA_DATA_H
#define RBMNET_CORE_DATA_DATA_H

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/data/covariates.h"
#include "core/support/parallel.h"
#include "core/support/tables.h"

namespace rbmnet {

// Neighbouring features that are stored together.
struct Block {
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
  bool has_singles = false;

  bool is_sparse() const { return starts != nullptr; }
  bool has_panels() const { return has_singles || !is_sparse(); }
};

// The stored values of one feature. Those of a sparse feature leave out its zeros.
struct StoredColumn {
  const double* values;
  const int* rows;  // null when dense
  Index size;

  Index row(Index at) const { return rows == nullptr ? at : rows[at]; }
  // Zero for a missing cell.
  double value(Index at) const { return std::isnan(values[at]) ? 0 : values[at]; }
};

// Beyond this share of non-zeros, dense products are the faster and take no more memory.
constexpr double kMostSparseDensity = 0.4;

// Single precision is several times faster, where Data holds a copy in it or a block is sparse.
enum class Precision : std::uint8_t { kDouble, kSingle };

// The model sees z = (x - trend - center) / scale. None is applied to the stored values, so the
// input is not copied and stays sparse. A sparse block with missing cells is copied, to store them
// as 0.
class Data {
 public:
  // NaN marks a missing cell. `offset` has one value a sample, or none.
  Data(Blocks blocks, std::vector<Columns> columns, const Vector& weights, Vector offset,
       Covariates covariates = {});

  Index samples() const { return share_.size(); }
  Index features() const { return center_.size(); }
  const Blocks& blocks() const { return blocks_; }
  const Block& block_of(Index feature) const { return blocks_[block_index(feature)]; }

  // The sample weights, scaled to sum to one, and their sum before that.
  const Vector& share() const { return share_; }
  double total_weight() const { return total_weight_; }
  const Vector& offset() const { return offset_; }
  bool has_offset() const { return offset_.size() > 0; }
  double offset_of(Index sample) const { return has_offset() ? offset_[sample] : 0; }
  const Covariates& covariates() const { return covariates_; }
  Index stratum_of(Index sample) const { return covariates_.stratum_of(sample); }
  // Whether all samples share one partition function.
  bool has_one_partition() const { return !has_offset() && !covariates_.has_strata(); }

  bool has_missing() const { return !missing_.empty(); }
  // The samples that lack a feature, in increasing order.
  const std::vector<int>& missing_rows(Index feature) const;
  // Whether two features are complete, or in one run of a block that lacks the same samples.
  bool are_missing_together(Index feature, Index other) const {
    return !has_missing() || missing_[feature] == missing_[other];
  }

  // Zero and one until standardize() is called.
  const Vector& center() const { return center_; }
  const Vector& scale() const { return scale_; }
  void standardize(Vector center, Vector scale);
  // One over the scales.
  Vector gains(Range features) const {
    return tabulate(features.size, [&](Index at) { return 1 / scale_[features.begin + at]; });
  }

  // Makes the products fast, by one working copy of each block, chosen by its values alone: of z in
  // single precision or, if `compresses`, in sparse columns where x is mostly zero.
  void make_working_copy(bool compresses, Workers& workers);
  bool has_singles(Index feature) const { return columns_[block_index(feature)].has_singles; }
  // z of some features of a block that has_singles(), as features x rows.
  void copy_singles(Range features, const Indices& rows, float* table) const;

  // A view of some features, given in increasing order. Emptied blocks stay in the list.
  Data subset(const Indices& features, Workers& workers) const;

  // Subtracts the weighted mean from the offset, and returns it.
  double center_offset();

  // x of one feature.
  StoredColumn stored(Index feature) const;
  // z of one feature, with NaN where it is missing.
  Vector column(Index feature) const;

  // In both products a missing cell counts as z = 0.
  // weights (k x features) * z', which is k x samples.
  Matrix project(const Matrix& weights, Workers& workers,
                 Precision precision = Precision::kDouble) const;
  // activations (k x samples) * z, which is k x features. A sample whose activations are zero costs
  // little.
  Matrix correlate(const Matrix& activations, Workers& workers,
                   Precision precision = Precision::kDouble) const;
  void add_correlation(const Matrix& activations, Workers& workers, Precision precision,
                       Matrix& total) const;

  // A solver that keeps its own tables packed is spared their conversion. There is one for each run
  // of kPanelWidth features of a block, with a packed column for each unit. All blocks must have
  // singles.
  using PackedTables = std::vector<Table<float>>;
  Matrix project(const PackedTables& weights, Workers& workers) const;
  void add_correlation(const Matrix& activations, Workers& workers, PackedTables& total) const;

 private:
  // Neighbouring features of a dense block. `singles` has a packed column for each sample, or is
  // null.
  struct Panel {
    Range features;
    std::shared_ptr<const Eigen::MatrixXf> singles;
  };

  Data() = default;
  Index block_index(Index feature) const;
  void find_missing_cells(Index block);
  void cut_panels();
  bool is_mostly_zero(Index block) const;
  void compress(Index block);
  void keep_singles(Workers& workers);

  template <typename T>
  void pack_with_trend(Range features, Range rows, T* packed) const;
  template <typename T>
  void pack_panel(Range features, Range rows, T* packed) const;
  template <typename Project>
  Matrix sum_panels(Index units, Index rows, Workers& workers, Project project) const;
  void project_panel(const Panel& panel, Range rows, const Matrix& weights, Precision precision,
                     Matrix& total) const;
  bool is_standardized(Range features) const;
  bool is_as_stored(Range features) const;
  template <typename T>
  void project_sparse(Range features, const Matrix& weights, Matrix& total) const;
  void project_trend(Range features, const Matrix& weights, Matrix& total) const;
  void correlate_trend(Range features, const Matrix& activations, Matrix& total) const;
  void correlate_dense(const Matrix& activations, Workers& workers, Precision precision,
                       Matrix& total) const;
  template <typename T>
  void correlate_sparse(Range features, const Matrix& activations, Workers& workers,
                        Matrix& total) const;

  Blocks blocks_;
  std::vector<Columns> columns_;
  Indices sources_;  // each feature's place among its block's columns
  std::vector<Panel> panels_;
  Vector share_;
  double total_weight_ = 0;
  Vector offset_;
  Covariates covariates_;
  std::vector<std::shared_ptr<const std::vector<int>>> missing_;  // null for a complete feature
  Vector center_;
  Vector scale_;
};

}  // namespace rbmnet

#endif
