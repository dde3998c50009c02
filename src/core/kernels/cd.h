// Single-precision kernels of contrastive divergence. They work on a tile of features, and on
// column-major arrays whose height is a multiple of kPadding.
#ifndef RBMNET_CORE_KERNELS_CD_H
#define RBMNET_CORE_KERNELS_CD_H

#include <cstdint>

#include "core/kernels/isa.h"

namespace rbmnet {

constexpr Index kTileWidth = 64;
constexpr Index kPadding = 16;
constexpr Index kWordBits = 64;

constexpr Index padded(Index count) { return (count + kPadding - 1) / kPadding * kPadding; }
constexpr Index words_for(Index bits) { return (bits + kWordBits - 1) / kWordBits; }

struct Cell {
  std::uint32_t place;  // row * kTileWidth + feature
  float value;
};

// The non-zero cells of a tile, grouped by feature.
struct Cells {
  const Cell* begin;
  const Cell* end;
};

// A tile of zeros and ones, with `words` words for each feature.
struct Bitmap {
  const std::uint64_t* bits;
  Index features;
  Index words;
};

// For each cell, adds value * by_feature[, feature] to by_row[, row], or the other way round.
void add_to_rows(Cells cells, const float* by_feature, Index height, float* by_row);
void add_to_rows(Bitmap cells, const float* by_feature, Index height, float* by_row);
void add_to_features(Cells cells, const float* by_row, Index height, float* by_feature);
void add_to_features(Bitmap cells, const float* by_row, Index height, float* by_feature);

// A row's binary states come as patterns, each with a bit for this many units.
constexpr Index kPatternUnits = 4;
constexpr Index kPatternsAtOnce = 4;
constexpr Index patterns_for(Index units) { return padded(units) / kPatternUnits; }

// Draws of some features for each row, with probability sigmoid(bias + shift + weights'state).
struct BitDraw {
  Index units;
  Index features;  // at most kTileWidth
  Index rows;
  const std::uint8_t* patterns;  // patterns_for(units) for each row
  // These three are of kTileWidth features. Those beyond `features` must be finite, and are
  // ignored.
  const float* weights;
  const float* biases;
  const std::uint64_t* keys;
  // Room for kTileWidth values a row, which holds the shifts if `is_shifted`.
  float* logits;
  bool is_shifted;
  std::uint64_t* bits;  // as in a Bitmap
  const float* ahead;   // weights to fetch into the cache meanwhile
};

void draw_bits(const BitDraw& draw);

// Adds independent normal draws to `count` values, and to their padding.
void add_normals(float* values, float mean, float sd, Index count, std::uint64_t key);

// One step of a tile's weights. Weight (j, i) moves by unit_step[j] * feature_step[i] times its
// velocity: the gradient with both layers centred, less the penalty's, summed with momentum.
struct WeightStep {
  Index height;
  Index features;
  bool proximal;
  float momentum;
  // Multiples of that step: the one taken, and the one at which the proximal map is applied.
  float rate_factor;
  float prox_multiple;

  const float* gradient;
  Index gradient_stride;
  const float* support;  // null when all weights are free
  float* weights;
  float* velocity;
  float* subgradient;  // of the penalty; for the proximal step only

  // A column of `height` values for each of these. The step of a padding unit is zero.
  enum UnitColumn : std::uint8_t { kUnitStep, kUnitCenter, kUnitGradient, kUnitColumns };
  const float* by_unit;
  // Two such columns, to which the changes of sum_i w_ij center_i and of sum_i w_ij^2 variance_i
  // are added.
  float* unit_shifts;

  // A column of kTileWidth values for each of these.
  enum FeatureColumn : std::uint8_t {
    kFeatureStep,
    kFeatureCenter,
    kCenterMove,
    kFeatureGradient,
    kOldVariance,
    kNewVariance,
    kL1,
    kL2,
    kLower,
    kUpper,
    kFeatureColumns
  };
  const float* by_feature;
  float* feature_shift;  // is set to the change of variance_i sum_j w_ij center_j
};

void step_weights(const WeightStep& step);

}  // namespace rbmnet

#endif
