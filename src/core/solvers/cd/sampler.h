// The visible half of the Gibbs chain, v given h, and the contrasts that it gives.
//
// Where it is exact and cheaper, v is integrated out (Rao-Blackwellised). That leaves the mean of a
// contrast as it is, and removes much of its noise:
//   * A binomial feature without weights is independent of the chain, and its mean stands for it.
//   * Gaussian features are collapsed. They reach the units only through W v, which given h is
//   normal
//     with covariance G = W diag(variance) W'. So W v is drawn, and E[v | h, W v] stands for v.
#ifndef RBMNET_CORE_SOLVERS_CD_SAMPLER_H
#define RBMNET_CORE_SOLVERS_CD_SAMPLER_H

#include <array>
#include <functional>
#include <vector>

#include "core/model/problem.h"
#include "core/solvers/cd/tiles.h"

namespace rbmnet::cd {

using TileMeans = std::array<double, kTileWidth>;

// A Model whose visible side is in single precision.
struct Parameters {
  PaddedMatrix weights;
  Vector hidden_bias;
  SingleArray visible_bias;
  SingleArray variance;

  ConstSingles weights_of(Range features) const {
    return {weights.col(features.begin), weights.rows(), features.size};
  }
  // Of a tile of binomial features, from their biases alone.
  TileMeans plain_means(Range features) const;
};

// A tile's weighted sums over the data, less those over the chain.
struct Contrast {
  PaddedMatrix products;  // of h and v, units x features; one more row holds the sums of v
  // For Gaussian features: the mean at the centre of h, and the squared distances from it.
  SingleArray centers;
  SingleArray squares;
};

class VisibleSampler {
 public:
  // Without `integrates`, every feature is drawn.
  VisibleSampler(const Problem& problem, const std::vector<Batch>& batches,
                 const Parameters& parameters, bool integrates, Workers& workers);

  // The hidden inputs of a batch of the data, on which the calls below then work.
  Matrix begin(const Batch& batch);

  // Draws v given the hidden states, and returns the hidden inputs of that v.
  Matrix advance(const Matrix& states, Random random);

  // Hands each tile's contrast, against the last advance(), to use(tile, contrast, lane), which may
  // change that tile's parameters. Calls that share a lane come one after another, in order.
  using Use = std::function<void(const Tile&, const Contrast&, Index)>;
  void contrast(const Matrix& data_means, const Matrix& chain_means, const Vector& center,
                const Use& use);

  // Draws a batch's missing cells anew, given its hidden states.
  void impute(const Batch& batch, const Matrix& states, Random random);

  Index lanes() const { return length(lanes_); }

 private:
  // One thread's task: a run of tiles, with its partial sums and its buffers. The runs are fixed,
  // so the sums do not depend on the number of threads.
  struct Lane {
    Range tiles;
    PaddedMatrix inputs;
    PaddedMatrix coupling;
    PaddedMatrix table;
    PaddedMatrix values;
    PaddedMatrix factors;
    PaddedMatrix product;
    Contrast contrast;
    Indices waiting;  // binomial features, to be drawn together
    std::vector<std::uint64_t> bits;
  };
  struct Activations;
  using Task = std::function<void(Tile&, Lane&)>;
  using LaneTask = std::function<void(Lane&)>;

  void each_tile(const Task& task, const LaneTask& prepare = {}, const LaneTask& finish = {});
  Matrix sum_lanes(PaddedMatrix Lane::*part, Index cols, const Task& task,
                   const LaneTask& finish = {});
  void set_batch(const Batch& batch);
  void set_states(const Matrix& states, Random random);

  // The columns (variance w, b, offset gain), whose product with (h, 1, offset) is E[v | h].
  ConstSingles mean_factors(const Tile& tile, Lane& lane) const;
  ConstSingles draw_gaussian(const Tile& tile, Lane& lane) const;
  Bitmap draw_binomial(Lane& lane);
  void add_draws(Lane& lane);
  void advance_binomial(const Tile& tile, Lane& lane);
  Bitmap drawn_bits(const Tile& tile) const;
  void contrast_binomial(const Tile& tile, const Activations& activations, Lane& lane) const;
  void contrast_gaussian(const Tile& tile, const Activations& activations, Lane& lane) const;

  const Problem& problem_;
  const Parameters& parameters_;
  Workers& workers_;
  bool integrates_;
  bool collapses_;
  std::vector<Tile> tiles_;
  std::vector<Lane> lanes_;

  const Batch* batch_ = nullptr;
  Eigen::VectorXf offsets_;
  Random random_{0};
  PaddedMatrix states_;                 // rows x units
  std::vector<std::uint8_t> patterns_;  // the same, as BitDraw takes them
  std::vector<std::uint64_t> bits_;     // the drawn binomial units, feature by feature
  SingleArray integrated_means_;        // of the binomial units not drawn; otherwise zero
  // For collapsed features, E[W v | h] = coupling_ * (h, 1, offset). Its left square is G.
  Matrix coupling_;
  Matrix design_;  // (h + G^-1 (W v - E[W v | h]), 1, offset), which gives E[v | h, W v]
};

}  // namespace rbmnet::cd

#endif
