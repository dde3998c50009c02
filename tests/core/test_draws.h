#include "core/kernels/cd.h"
#include "oracles.h"

namespace {

// Draws of a tile from normal weights, biases and shifts of a given sd, and their logits.
struct TileDraws {
  TileDraws(Index units, Index features, Index rows, bool is_shifted, double sd, Random& random)
      : values(features, rows) {
    Eigen::MatrixXf weights = Eigen::MatrixXf::Zero(padded(units), kTileWidth);
    weights.topRows(units) = (sd * normals(units, kTileWidth, random)).cast<float>();
    const Eigen::MatrixXf biases = (sd * normals(kTileWidth, 1, random)).cast<float>();
    Eigen::MatrixXf shifts = (sd * normals(kTileWidth, rows, random)).cast<float>();
    logits = shifts.topRows(features).cast<double>() * (is_shifted ? 1 : 0);
    std::vector<std::uint8_t> patterns(patterns_for(units) * rows);
    for (Index row = 0; row < rows; ++row) {
      for (Index i = 0; i < features; ++i) logits(i, row) += biases(i);
      for (Index unit = 0; unit < units; ++unit) {
        if (random.uniform() < 0.5) continue;
        patterns[row * patterns_for(units) + unit / kPatternUnits] |= 1 << unit % kPatternUnits;
        for (Index i = 0; i < features; ++i) logits(i, row) += weights(unit, i);
      }
    }
    std::vector<std::uint64_t> keys(kTileWidth);
    for (std::uint64_t& key : keys) key = random.bits();
    const Index words = words_for(rows);
    std::vector<std::uint64_t> bits(features * words, ~std::uint64_t{0});
    draw_bits({units, features, rows, patterns.data(), weights.data(), biases.data(), keys.data(),
               shifts.data(), is_shifted, bits.data(), weights.data()});
    for (Index i = 0; i < features; ++i) {
      for (Index row = 0; row < words * kWordBits; ++row) {
        const bool is_on = (bits[i * words + row / kWordBits] >> row % kWordBits & 1U) != 0;
        if (row < rows) values(i, row) = is_on ? 1 : 0;
        has_stray_bits = has_stray_bits || (is_on && row >= rows);
      }
    }
  }

  Matrix logits;
  Matrix values;
  bool has_stray_bits = false;
};

}  // namespace

TEST_CASE("draws follow the sign of a large logit, for any shape of a tile") {
  Random random(3);
  for (const Index units : {1, 10, 16, 37}) {
    for (const Index features : {Index{1}, Index{19}, kTileWidth}) {
      for (const Index rows : {1, 33, 64, 130}) {
        const TileDraws draws(units, features, rows, (units + rows) % 2 == 0, 1000, random);
        Index wrong = 0;
        for (Index at = 0; at < draws.logits.size(); ++at) {
          const double logit = draws.logits(at);
          wrong += std::abs(logit) > 30 && (logit > 0) != (draws.values(at) == 1) ? 1 : 0;
        }
        REQUIRE(wrong == 0);
        REQUIRE_FALSE(draws.has_stray_bits);
      }
    }
  }
}

TEST_CASE("draws have their chances, and are independent of the next row's and feature's") {
  Random random(4);
  const TileDraws draws(21, kTileWidth, 4000, true, 0.3, random);
  const Matrix residuals = tabulate(kTileWidth, 4000, [&](Index i, Index row) {
    const double chance = 1 / (1 + std::exp(-draws.logits(i, row)));
    return (draws.values(i, row) - chance) / std::sqrt(chance * (1 - chance));
  });
  const Index count = residuals.size() - kTileWidth;
  const auto z_score = [&](auto partner) {
    return std::abs(sum_of(count, [&](Index at) { return residuals(at) * partner(at); })) /
           std::sqrt(sum_of(count, [&](Index at) { return square(partner(at)); }));
  };
  REQUIRE(z_score([](Index) { return 1.0; }) < 4);
  REQUIRE(z_score([&](Index at) { return draws.logits(at); }) < 4);
  REQUIRE(z_score([&](Index at) { return residuals(at + 1); }) < 4);
  REQUIRE(z_score([&](Index at) { return residuals(at + kTileWidth); }) < 4);
}
