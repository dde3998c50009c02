// Many distributions over the same states, whose log weights differ by a linear function of h.
#ifndef RBMNET_CORE_SUPPORT_TILTING_H
#define RBMNET_CORE_SUPPORT_TILTING_H

#include "core/kernels/elementwise.h"
#include "core/support/states.h"

namespace rbmnet {

// Distribution n has log weights shared + fields_n'h. Its weights are those at the mean field,
// times a factor for each of a state's two patterns, so the sums over states are matrix products.
class Tilting {
 public:
  Tilting(const StateGrid& states, const Matrix& shared, const Matrix& fields)
      : states_(states),
        fields_(fields),
        center_(row_sums(fields) / static_cast<double>(fields.cols())),
        base_(shared + states.table(center_)),
        log_base_(normalize_log_weights(base_)),
        base_transposed_(base_.transpose()) {}

  // Otherwise a state that is negligible at the mean field could matter.
  bool reaches(Index at) const {
    return sum_of(center_.size(), [&](Index unit) {
             return std::abs(fields_(unit, at) - center_[unit]);
           }) < kFurthestTilt;
  }

  // Sets the means and log normalisers of some that it reaches, and adds their probabilities, times
  // their shares, to `pooled`.
  void add(const Indices& chosen, const Vector& share, Matrix& means, Vector& log_normalizers,
           Matrix& pooled) const {
    const Matrix tilts = shift_rows(pick_columns(fields_, chosen), -center_);
    Matrix low = states_.low_inputs(tilts);
    Matrix high = states_.high_inputs(tilts);
    exp_in_place(low.data(), low.size());
    exp_in_place(high.data(), high.size());
    const Matrix by_low = times(base_, high).cwiseProduct(low);
    const Matrix low_sums = times(states_.low(), by_low);
    const Matrix high_sums = times(states_.high(), times(base_transposed_, low).cwiseProduct(high));
    for (Index at = 0; at < length(chosen); ++at) {
      const double total = by_low.col(at).sum();
      log_normalizers[chosen[at]] = log_base_ + std::log(total);
      means.col(chosen[at]).head(low_sums.rows()) = low_sums.col(at) / total;
      means.col(chosen[at]).tail(high_sums.rows()) = high_sums.col(at) / total;
      high.col(at) *= share[chosen[at]] / total;
    }
    pooled += times_t(low, high).cwiseProduct(base_);
  }

 private:
  // exp_in_place() drops what lies 200 below the largest.
  static constexpr double kFurthestTilt = 150;

  const StateGrid& states_;
  const Matrix& fields_;
  Vector center_;
  Matrix base_;
  double log_base_;
  Matrix base_transposed_;
};

}  // namespace rbmnet

#endif
