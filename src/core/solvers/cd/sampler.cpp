#include "core/solvers/cd/sampler.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/kernels/elementwise.h"

namespace rbmnet::cd {
namespace {

// Each lane has sums of its own, which too few tiles would not repay.
constexpr Index kMostLanes = 16;
constexpr Index kLeastTilesToSplit = 6;
// Keeps G positive definite, though it was summed in single precision and units can be dead.
constexpr double kCouplingRidge = 1e-4;
constexpr double kNegligible = 1e-12;
// Collapsing costs units^2 a feature, where drawing costs units * rows.
constexpr Index kUnitsAlwaysCollapsed = 64;

Index count_lanes(Index tiles) {
  Index lanes = std::min<Index>(tiles, 2);
  while (lanes > 0 && lanes < kMostLanes && kLeastTilesToSplit * lanes <= tiles) lanes *= 2;
  return std::max<Index>(lanes, 1);
}

// The means and a row of ones, weighted. Tiny means are dropped, as subnormal floats are slow.
Matrix weighted_activations(const Matrix& means, const Vector& weights) {
  return tabulate(means.rows() + 1, means.cols(), [&](Index unit, Index row) {
    const double mean = unit < means.rows() ? means(unit, row) : 1;
    return std::abs(mean) < kNegligible ? 0 : mean * weights[row];
  });
}

}  // namespace

TileMeans Parameters::plain_means(Range features) const {
  TileMeans means{};
  std::copy_n(&visible_bias[features.begin], features.size, means.data());
  sigmoid_in_place(means.data(), features.size);
  return means;
}

// The hidden side of a contrast. `data` and `chain` are from weighted_activations().
struct VisibleSampler::Activations {
  PaddedMatrix data;
  PaddedMatrix chain;  // negated
  PaddedMatrix chain_sums;
  Eigen::VectorXf weights;
  float mass;
  Eigen::VectorXf center;
  PaddedMatrix moments;  // chain * design_'
  PaddedMatrix scatter;  // of the states about the centre
};

VisibleSampler::VisibleSampler(const Problem& problem, const std::vector<Batch>& batches,
                               const Parameters& parameters, bool integrates, Workers& workers)
    : problem_(problem),
      parameters_(parameters),
      workers_(workers),
      integrates_(integrates),
      tiles_(cut_tiles(problem, batches, workers)),
      lanes_(count_lanes(length(tiles_))),
      bits_(problem.data.features() * words_for(batches.back().size())),
      integrated_means_(problem.data.features()) {
  collapses_ = integrates &&
               problem.hidden->units <= std::max(kUnitsAlwaysCollapsed, batches.back().size()) &&
               std::any_of(tiles_.begin(), tiles_.end(), std::mem_fn(&Tile::is_gaussian));
  for (Index lane = 0; lane < lanes(); ++lane) {
    const Index begin = lane * length(tiles_) / lanes();
    lanes_[lane].tiles = {begin, (lane + 1) * length(tiles_) / lanes() - begin};
  }
}

void VisibleSampler::each_tile(const Task& task, const LaneTask& prepare, const LaneTask& finish) {
  workers_.run(lanes(), [&](Index at) {
    Lane& lane = lanes_[at];
    if (prepare) prepare(lane);
    for (Index tile = lane.tiles.begin; tile < lane.tiles.end(); ++tile) task(tiles_[tile], lane);
    if (finish) finish(lane);
  });
}

// The total, units x cols, of what the task adds to each lane's `part`.
Matrix VisibleSampler::sum_lanes(PaddedMatrix Lane::*part, Index cols, const Task& task,
                                 const LaneTask& finish) {
  const Index units = problem_.hidden->units;
  each_tile(
      task, [&](Lane& lane) { (lane.*part).reset(units, cols); }, finish);
  Singles total = (lanes_[0].*part).all();
  for (Index lane = 1; lane < lanes(); ++lane) total += (lanes_[lane].*part).all();
  return (lanes_[0].*part).top(units);
}

ConstSingles VisibleSampler::mean_factors(const Tile& tile, Lane& lane) const {
  const Range features = tile.features();
  const Index units = problem_.hidden->units;
  lane.factors.reshape(units + 2, features.size);
  for (Index at = 0; at < features.size; ++at) {
    const Index i = features.begin + at;
    float* factors = lane.factors.col(at);
    const Index height = parameters_.weights.rows();
    Eigen::VectorXf::Map(factors, height) =
        Eigen::VectorXf::Map(parameters_.weights.col(i), height) * parameters_.variance[i];
    factors[units] = parameters_.visible_bias[i];
    factors[units + 1] = static_cast<float>(problem_.visible.offset_gain[i]);
  }
  return std::as_const(lane.factors).all();
}

void VisibleSampler::set_batch(const Batch& batch) {
  batch_ = &batch;
  offsets_ = batch.offsets.cast<float>();
}

Matrix VisibleSampler::begin(const Batch& batch) {
  set_batch(batch);
  const Index terms = problem_.hidden->units + 2;
  if (collapses_) {
    coupling_ = sum_lanes(&Lane::coupling, terms, [&](const Tile& tile, Lane& lane) {
      const ConstSingles weights = parameters_.weights_of(tile.features());
      if (!tile.is_gaussian() || weights.isZero(0)) return;
      add_product(weights, mean_factors(tile, lane).topRows(terms).transpose(), lane.coupling);
    });
  }
  Matrix inputs = sum_lanes(&Lane::inputs, batch.size(), [&](const Tile& tile, Lane& lane) {
    const ConstSingles weights = parameters_.weights_of(tile.features());
    if (!weights.isZero(0)) tile.add_inputs(batch, weights, lane.values, lane.inputs);
  });
  return shift_rows(std::move(inputs), parameters_.hidden_bias);
}

void VisibleSampler::set_states(const Matrix& states, Random random) {
  states_.assign(states.transpose());
  const Index count = patterns_for(states.rows());
  patterns_.assign(count * states.cols(), 0);
  for (Index row = 0; row < states.cols(); ++row) {
    for (Index unit = 0; unit < states.rows(); ++unit) {
      patterns_[row * count + unit / kPatternUnits] |= static_cast<int>(states(unit, row))
                                                       << unit % kPatternUnits;
    }
  }
  random_ = random;
}

// Rows x features, with padding. The same states give the same draw again.
ConstSingles VisibleSampler::draw_gaussian(const Tile& tile, Lane& lane) const {
  const Range features = tile.features();
  const Index units = problem_.hidden->units;
  const ConstSingles factors = mean_factors(tile, lane);
  lane.table.reset(batch_->size(), features.size);
  for (Index at = 0; tile.has_offset() && at < features.size; ++at) {
    for (Index row = 0; row < batch_->size(); ++row)
      lane.table.col(at)[row] = offsets_[row] * factors(units + 1, at);
  }
  add_product(states_.all(), factors.topRows(units), lane.table);
  Random random = random_.stream(features.begin);
  for (Index at = 0; at < features.size; ++at) {
    add_normals(lane.table.col(at), factors(units, at),
                std::sqrt(parameters_.variance[features.begin + at]), batch_->size(),
                random.bits());
  }
  return std::as_const(lane.table).all();
}

// Draws the lane's waiting features, and leaves their weights in `factors`.
Bitmap VisibleSampler::draw_binomial(Lane& lane) {
  const Indices& features = lane.waiting;
  const Index count = length(features);
  const Index rows = batch_->size();
  const Index height = parameters_.weights.rows();
  lane.factors.reshape(height, kTileWidth);
  std::fill(lane.factors.col(count), lane.factors.col(kTileWidth), 0);
  std::array<float, kTileWidth> biases{};
  std::array<std::uint64_t, kTileWidth> keys{};
  bool is_shifted = problem_.data.covariates().has_strata();
  std::array<float, kTileWidth> gains{};
  for (Index at = 0; at < count; ++at) {
    std::copy_n(parameters_.weights.col(features[at]), height, lane.factors.col(at));
    biases[at] = parameters_.visible_bias[features[at]];
    // Each feature has a key of its own, so its draws do not depend on which others are drawn.
    keys[at] = random_.stream(features[at]).bits();
    gains[at] = static_cast<float>(problem_.visible.offset_gain[features[at]]);
    is_shifted = is_shifted || gains[at] != 0;
  }
  lane.table.reshape(kTileWidth, rows);
  for (Index row = 0; is_shifted && row < rows; ++row) {
    float* shifts = lane.table.col(row);
    const float offset = offsets_[row];
    for (Index at = 0; at < kTileWidth; ++at) shifts[at] = offset * gains[at];
    const Index stratum = problem_.data.stratum_of(batch_->rows[row]);
    for (Index at = 0; stratum != kNoStratum && at < count; ++at)
      shifts[at] += static_cast<float>(problem_.visible.stratum_shifts(stratum, features[at]));
  }
  lane.bits.resize(count * words_for(rows));
  draw_bits({problem_.hidden->units, count, rows, patterns_.data(), lane.factors.col(0),
             biases.data(), keys.data(), lane.table.col(0), is_shifted, lane.bits.data(),
             parameters_.weights.col(features.back() + 1)});
  return {lane.bits.data(), count, words_for(rows)};
}

void VisibleSampler::add_draws(Lane& lane) {
  if (lane.waiting.empty()) return;
  const Bitmap drawn = draw_binomial(lane);
  add_to_rows(drawn, lane.factors.col(0), lane.factors.rows(), lane.inputs.col(0));
  for (Index at = 0; at < drawn.features; ++at) {
    for (Index word = 0; word < drawn.words; ++word)
      bits_[lane.waiting[at] * drawn.words + word] = drawn.bits[at * drawn.words + word];
  }
  lane.waiting.clear();
}

// The features to be drawn wait until there are enough to fill the kernel.
void VisibleSampler::advance_binomial(const Tile& tile, Lane& lane) {
  const Range features = tile.features();
  const Index words = words_for(batch_->size());
  const bool draws_all = !integrates_ || tile.is_shifted();
  const TileMeans means = parameters_.plain_means(features);
  std::fill_n(&bits_[features.begin * words], features.size * words, 0);
  for (Index feature = features.begin; feature < features.end(); ++feature) {
    const float* weights = parameters_.weights.col(feature);
    const bool is_drawn = draws_all || std::any_of(weights, weights + problem_.hidden->units,
                                                   [](float weight) { return weight != 0; });
    integrated_means_[feature] = is_drawn ? 0 : static_cast<float>(means[feature - features.begin]);
    if (is_drawn) lane.waiting.push_back(feature);
    if (length(lane.waiting) == kTileWidth) add_draws(lane);
  }
}

Bitmap VisibleSampler::drawn_bits(const Tile& tile) const {
  const Index words = words_for(batch_->size());
  return {&bits_[tile.features().begin * words], tile.features().size, words};
}

Matrix VisibleSampler::advance(const Matrix& states, Random random) {
  set_states(states, random.split());
  const Index rows = batch_->size();
  const auto advance_tile = [&](const Tile& tile, Lane& lane) {
    if (!tile.is_gaussian()) return advance_binomial(tile, lane);
    if (collapses_) return;
    add_product(parameters_.weights_of(tile.features()),
                draw_gaussian(tile, lane).topRows(rows).transpose(), lane.inputs);
  };
  Matrix inputs =
      sum_lanes(&Lane::inputs, rows, advance_tile, [&](Lane& lane) { add_draws(lane); });
  if (collapses_) {
    // With G = L L', the noise in W v is L e for standard normal e, and G^-1 L e = L'^-1 e.
    const Index units = states.rows();
    Matrix covariance = coupling_.leftCols(units);
    for (Index j = 0; j < units; ++j)
      covariance(j, j) = covariance(j, j) * (1 + kCouplingRidge) + kNegligible;

    PaddedMatrix noise(units, rows);
    for (Index row = 0; row < rows; ++row) add_normals(noise.col(row), 0, 1, units, random.bits());
    const Matrix moves = solve_cholesky_factor(covariance, noise.top(units));
    design_ = tabulate(units + 2, rows, [&](Index j, Index row) {
      return j < units ? states(j, row) + moves(j, row) : j == units ? 1 : batch_->offsets[row];
    });
    add_times(coupling_, design_, inputs);
  }
  return shift_rows(std::move(inputs), parameters_.hidden_bias);
}

void VisibleSampler::contrast_binomial(const Tile& tile, const Activations& activations,
                                       Lane& lane) const {
  PaddedMatrix& products = lane.contrast.products;
  const Range features = tile.features();
  products.all().setZero();
  const ConstSingles means(&integrated_means_[features.begin], 1, features.size);
  if (!means.isZero(0)) add_product(activations.chain_sums.all(), means, products);
  tile.add_statistics(*batch_, activations.data, lane.values, products);
  add_to_features(drawn_bits(tile), activations.chain.col(0), products.rows(), products.col(0));
}

void VisibleSampler::contrast_gaussian(const Tile& tile, const Activations& activations,
                                       Lane& lane) const {
  const Range features = tile.features();
  const Index units = problem_.hidden->units;
  Contrast& contrast = lane.contrast;
  contrast.products.all().setZero();
  contrast.squares.setZero(features.size);
  const ConstSingles factors = mean_factors(tile, lane);
  contrast.centers = tabulate<SingleArray>(features.size, [&](Index at) {
    return factors.col(at).head(units).dot(activations.center) + factors(units, at);
  });
  const auto add_sample = [&](const PaddedMatrix& sample_activations, const auto& values,
                              float sign) {
    add_product(sample_activations.all(), values.transpose(), contrast.products);
    const SingleArray slopes = factors.row(units + 1);
    for (Index row = 0; row < values.cols(); ++row) {
      contrast.squares +=
          sign * activations.weights[row] *
          (values.col(row).array() - contrast.centers - offsets_[row] * slopes).square();
    }
  };
  add_sample(activations.data, tile.values(*batch_, lane.values), 1);
  if (!collapses_) {
    return add_sample(activations.chain,
                      draw_gaussian(tile, lane).topRows(batch_->size()).transpose(), -1);
  }
  add_product(activations.moments.all(), factors.topRows(units + 2), contrast.products);
  lane.product.reshape(units, features.size);
  set_product(activations.scatter.all(), factors.topRows(units), lane.product);
  contrast.squares -= tabulate<SingleArray>(features.size, [&](Index at) {
    return factors.col(at).head(units).dot(Eigen::VectorXf::Map(lane.product.col(at), units)) +
           activations.mass * parameters_.variance[features.begin + at];
  });
}

void VisibleSampler::contrast(const Matrix& data_means, const Matrix& chain_means,
                              const Vector& center, const Use& use) {
  const Vector& weights = batch_->weights;
  const Matrix negated = weighted_activations(chain_means, -weights);
  Activations activations;
  activations.data.assign(weighted_activations(data_means, weights));
  activations.chain.assign(negated);
  activations.chain_sums.assign(row_sums(negated));
  activations.mass = static_cast<float>(weights.sum());
  activations.weights = weights.cast<float>();
  activations.center = center.cast<float>();
  if (collapses_) {
    const Matrix centered = tabulate(center.size(), batch_->size(), [&](Index unit, Index row) {
      return states_.col(unit)[row] - center[unit];
    });
    activations.moments.assign(times_t(negated, design_));
    activations.scatter.assign(mean_products(centered, weights));
  }
  each_tile([&](const Tile& tile, Lane& lane) {
    lane.contrast.products.reshape(negated.rows(), tile.features().size);
    if (tile.is_gaussian()) {
      contrast_gaussian(tile, activations, lane);
    } else {
      contrast_binomial(tile, activations, lane);
    }
    use(tile, lane.contrast, &lane - lanes_.data());
  });
}

void VisibleSampler::impute(const Batch& batch, const Matrix& states, Random random) {
  set_batch(batch);
  set_states(states, random);
  each_tile([&](Tile& tile, Lane& lane) {
    if (!tile.has_missing(*batch_)) return;
    if (tile.is_gaussian()) return tile.impute(*batch_, draw_gaussian(tile, lane));
    lane.waiting.resize(tile.features().size);
    std::iota(lane.waiting.begin(), lane.waiting.end(), tile.features().begin);
    const Bitmap drawn = draw_binomial(lane);
    lane.waiting.clear();
    tile.impute(*batch_, [&](Index row, Index column) {
      return static_cast<float>(
          drawn.bits[column * drawn.words + row / kWordBits] >> (row % kWordBits) & 1U);
    });
  });
}

}  // namespace rbmnet::cd
