// Sums over a complete grid for features with few weights. Any function of k binary units is a
// polynomial with a term for each subset of them, so a feature costs 2^k and not 2^H. It sums for
// several offsets or strata at once, with a Machine for each, since only the biases differ.
#ifndef RBMNET_CORE_VISIBLE_POLYNOMIALS_H
#define RBMNET_CORE_VISIBLE_POLYNOMIALS_H

#include "core/visible/layer.h"

namespace rbmnet {

class Polynomials {
 public:
  // Takes those of the features for which this is cheaper than a visit to every state.
  Polynomials(const Machines& machines, const Indices& features, const StateGrid& states);

  const Indices& features_left() const { return left_; }

  // Adds the cumulants of the features taken to each machine's table.
  void add_cumulants(std::vector<Matrix>& tables, Workers& workers) const;
  // Adds to their sums of v h and of v, under each machine's weight for each state.
  void add_products(const std::vector<Matrix>& state_weights, Matrix& vh, Vector& v,
                    Workers& workers) const;

 private:
  // Features of one family with weights on the same units, which are the bits of `support`.
  struct Tile {
    unsigned support;
    Range members;  // in taken_
  };
  using Function = void (Family::*)(double*, Index) const;

  Matrix evaluate(const Tile& tile, Function function) const;

  const Machines& machines_;
  Index units_;
  Indices left_;
  Indices taken_;
  std::vector<Tile> tiles_;
};

}  // namespace rbmnet

#endif
