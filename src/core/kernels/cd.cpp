#include "core/kernels/cd.h"

#define RBMNET_KERNEL_IS_WIDE
#define RBMNET_KERNEL_BODY "core/kernels/cd_body.h"
#include "core/kernels/each_isa.h"

namespace rbmnet {

void add_to_rows(Cells cells, const float* by_feature, Index height, float* by_row) {
  RBMNET_DISPATCH_WIDE(true, spread_over_rows<Cells>)(cells, by_feature, height, by_row);
}

void add_to_rows(Bitmap cells, const float* by_feature, Index height, float* by_row) {
  RBMNET_DISPATCH_WIDE(true, spread_over_rows<Bitmap>)(cells, by_feature, height, by_row);
}

void add_to_features(Cells cells, const float* by_row, Index height, float* by_feature) {
  RBMNET_DISPATCH_WIDE(true, gather_from_rows<Cells>)(cells, by_row, height, by_feature);
}

void add_to_features(Bitmap cells, const float* by_row, Index height, float* by_feature) {
  RBMNET_DISPATCH_WIDE(true, gather_from_rows<Bitmap>)(cells, by_row, height, by_feature);
}

void draw_bits(const float* logits, float shift, Index count, std::uint64_t key,
               std::uint64_t* words) {
  RBMNET_DISPATCH_WIDE(true, draw_bit_array)(logits, shift, count, key, words);
}

void add_normals(float* values, float mean, float sd, Index count, std::uint64_t key) {
  RBMNET_DISPATCH_WIDE(true, add_normal_array)(values, mean, sd, count, key);
}

void step_weights(const WeightStep& step) {
  if (step.proximal) return RBMNET_DISPATCH_WIDE(true, step_tile<true>)(step);
  RBMNET_DISPATCH_WIDE(true, step_tile<false>)(step);
}

}  // namespace rbmnet
