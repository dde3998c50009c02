#include "core/data/data.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/kernels/packed.h"

namespace rbmnet {
namespace {

struct SparseColumns {
  std::vector<double> values;
  std::vector<int> starts{0};
  std::vector<int> rows;
};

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

}  // namespace

Data::Data(Blocks blocks, std::vector<Columns> columns, const Vector& weights, Vector offset,
           Covariates covariates)
    : blocks_(std::move(blocks)),
      columns_(std::move(columns)),
      share_(weights / weights.sum()),
      total_weight_(weights.sum()),
      offset_(std::move(offset)),
      covariates_(std::move(covariates)),
      center_(Vector::Zero(blocks_.back().features.end())),
      scale_(Vector::Ones(center_.size())) {
  for (const Block& block : blocks_) {
    for (Index column = 0; column < block.features.size; ++column) sources_.push_back(column);
  }
  for (Index block = 0; block < length(blocks_); ++block) find_missing_cells(block);
  cut_panels();
}

void Data::find_missing_cells(Index block) {
  Columns& columns = columns_[block];
  const Range range = blocks_[block].features;
  const Index count = columns.is_sparse() ? columns.starts[range.size] : range.size * samples();
  const auto is_missing = [](double value) { return std::isnan(value); };
  if (std::none_of(columns.values, columns.values + count, is_missing)) return;

  missing_.resize(features());
  std::shared_ptr<const std::vector<int>> last;
  for (Index feature = range.begin; feature < range.end(); ++feature) {
    const StoredColumn cells = stored(feature);
    std::vector<int> rows;
    for (Index at = 0; at < cells.size; ++at) {
      if (is_missing(cells.values[at])) rows.push_back(static_cast<int>(cells.row(at)));
    }
    if (rows.empty()) continue;
    if (!last || *last != rows) last = std::make_shared<const std::vector<int>>(std::move(rows));
    missing_[feature] = last;
  }
  if (!columns.is_sparse()) return;
  const auto values = std::make_shared<std::vector<double>>(columns.values, columns.values + count);
  std::replace_if(values->begin(), values->end(), is_missing, 0.0);
  columns.values = values->data();
  columns.owner = values;
}

bool Data::is_mostly_zero(Index block) const {
  const Range range = blocks_[block].features;
  const double most =
      std::min<double>(kMostSparseDensity * static_cast<double>(range.size * samples()),
                       std::numeric_limits<int>::max());
  Index cells = 0;
  for (Index feature = range.begin; feature < range.end(); ++feature) {
    const StoredColumn column = stored(feature);
    cells += column.size - std::count(column.values, column.values + column.size, 0.0);
    if (columns_[block].is_sparse()) cells += length(missing_rows(feature));
    if (static_cast<double>(cells) > most) return false;
  }
  return true;
}

void Data::compress(Index block) {
  const Index count = blocks_[block].features.size;
  const double* dense = columns_[block].values;
  const Index cells = samples() * count - std::count(dense, dense + samples() * count, 0.0);
  const auto sparse = std::make_shared<SparseColumns>();
  sparse->values.reserve(cells + 1);
  sparse->rows.reserve(cells + 1);
  for (Index column = 0; column < count; ++column) {
    for (Index row = 0; row < samples(); ++row) {
      const double value = dense[column * samples() + row];
      if (value == 0) continue;
      sparse->values.push_back(std::isnan(value) ? 0 : value);
      sparse->rows.push_back(static_cast<int>(row));
    }
    sparse->starts.push_back(static_cast<int>(sparse->rows.size()));
  }
  columns_[block] = {sparse->values.data(), sparse->starts.data(), sparse->rows.data(), sparse};
}

void Data::make_working_copy(bool compresses, Workers& workers) {
  for (Index block = 0; block < length(blocks_); ++block) {
    columns_[block].has_singles = !is_mostly_zero(block);
    if (compresses && !columns_[block].has_singles && !columns_[block].is_sparse()) compress(block);
  }
  cut_panels();
  keep_singles(workers);
}

void Data::cut_panels() {
  panels_.clear();
  for (Index block = 0; block < length(blocks_); ++block) {
    if (!columns_[block].has_panels()) continue;
    const Range range = blocks_[block].features;
    for (Index first = range.begin; first < range.end(); first += kPanelWidth) {
      panels_.push_back({{first, std::min(kPanelWidth, range.end() - first)}, {}});
    }
  }
}

const std::vector<int>& Data::missing_rows(Index feature) const {
  static const std::vector<int> none;
  return has_missing() && missing_[feature] ? *missing_[feature] : none;
}

void Data::standardize(Vector center, Vector scale) {
  center_ = std::move(center);
  scale_ = std::move(scale);
}

Data Data::subset(const Indices& features, Workers& workers) const {
  Data part;
  part.blocks_ = subset_blocks(blocks_, features);
  part.share_ = share_;
  part.total_weight_ = total_weight_;
  part.offset_ = offset_;
  part.covariates_ = covariates_.subset(features);
  part.standardize(pick(center_, features), pick(scale_, features));
  part.columns_ = columns_;
  for (const Index feature : features) part.sources_.push_back(sources_[feature]);
  const auto is_incomplete = [&](Index feature) { return !missing_rows(feature).empty(); };
  if (std::any_of(features.begin(), features.end(), is_incomplete)) {
    for (const Index feature : features) part.missing_.push_back(missing_[feature]);
  }
  part.cut_panels();
  part.keep_singles(workers);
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
  const Columns& columns = columns_[block_index(feature)];
  const Index column = sources_[feature];
  if (!columns.is_sparse()) return {columns.values + column * samples(), nullptr, samples()};
  const Index start = columns.starts[column];
  return {columns.values + start, columns.rows + start, columns.starts[column + 1] - start};
}

Vector Data::column(Index feature) const {
  const StoredColumn cells = stored(feature);
  Vector values = Vector::Zero(samples());
  for (Index at = 0; at < cells.size; ++at) values[cells.row(at)] = cells.values[at];
  if (covariates_.has_trend(feature))
    values -= covariates_.trend_of({feature, 1}, covariates_.design).transpose();
  for (Index row = 0; row < samples(); ++row)
    values[row] = (values[row] - center_[feature]) / scale_[feature];
  for (const int row : missing_rows(feature)) {
    values[row] = kNotANumber;
  }
  return values;
}

}  // namespace rbmnet
