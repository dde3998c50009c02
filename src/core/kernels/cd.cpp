#include "core/kernels/cd.h"

#include <array>

#define RBMNET_KERNEL_IS_WIDE
#define RBMNET_KERNEL_BODY "core/kernels/cd_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {
namespace {

static_assert(kTileWidth == kWordBits);
using BitSquare = std::array<std::uint64_t, kWordBits>;

// Swaps the off-diagonal quarters of ever smaller squares.
void transpose(BitSquare& square) {
  std::uint64_t low_halves = ~std::uint64_t{0};
  for (Index half = kWordBits / 2; half > 0; half /= 2) {
    low_halves ^= low_halves << half;
    for (Index first = 0; first < kWordBits; first += 2 * half) {
      for (Index at = first; at < first + half; ++at) {
        const std::uint64_t difference = (square[at] >> half ^ square[at + half]) & low_halves;
        square[at] ^= difference << half;
        square[at + half] ^= difference;
      }
    }
  }
}

}  // namespace

void add_to_rows(Cells cells, const float* by_feature, Index height, float* by_row) {
  RBMNET_DISPATCH_WIDE(true, spread_over_rows)(cells, by_feature, height, by_row);
}

// Summing in registers is twice as fast as adding to memory, so the rows take the features' part.
void add_to_rows(Bitmap cells, const float* by_feature, Index height, float* by_row) {
  for (Index word = 0; word < cells.words; ++word) {
    BitSquare square{};
    for (Index at = 0; at < cells.features; ++at) square[at] = cells.bits[at * cells.words + word];
    transpose(square);
    Index rows = kWordBits;
    while (rows > 0 && square[rows - 1] == 0) --rows;
    add_to_features(Bitmap{square.data(), rows, 1}, by_feature, height,
                    by_row + word * kWordBits * height);
  }
}

void add_to_features(Cells cells, const float* by_row, Index height, float* by_feature) {
  RBMNET_DISPATCH_WIDE(true, gather_from_rows<Cells>)(cells, by_row, height, by_feature);
}

void add_to_features(Bitmap cells, const float* by_row, Index height, float* by_feature) {
  RBMNET_DISPATCH_WIDE(true, gather_from_rows<Bitmap>)(cells, by_row, height, by_feature);
}

void draw_bits(const BitDraw& draw) { RBMNET_DISPATCH_WIDE(true, draw_tile)(draw); }

void add_normals(float* values, float mean, float sd, Index count, std::uint64_t key) {
  RBMNET_DISPATCH_WIDE(true, add_normal_array)(values, mean, sd, count, key);
}

void step_weights(const WeightStep& step) {
  if (step.proximal) return RBMNET_DISPATCH_WIDE(true, step_tile<true>)(step);
  RBMNET_DISPATCH_WIDE(true, step_tile<false>)(step);
}

}  // namespace rbmnet
