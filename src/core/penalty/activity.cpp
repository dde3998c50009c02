#include "core/penalty/activity.h"

namespace rbmnet {
namespace {

// weight * sum_j KL(target || activity_j), of the sparse RBM.
class KlDivergence final : public ActivityPenalty {
 public:
  KlDivergence(double target, double weight) : target_(target), weight_(weight) {}

  double target() const override { return target_; }

  double value(const Vector& activity) const override {
    return each_unit(activity,
                     [&](double on) {
                       return target_ * std::log(target_ / on) +
                              (1 - target_) * std::log((1 - target_) / (1 - on));
                     })
        .sum();
  }

  Vector slope(const Vector& activity) const override {
    return each_unit(activity, [&](double on) { return (on - target_) / (on * (1 - on)); });
  }

  Vector curvature(const Vector& activity) const override {
    return each_unit(
        activity, [&](double on) { return target_ / square(on) + (1 - target_) / square(1 - on); });
  }

  Vector secant(const Vector& activity) const override {
    return each_unit(activity, [](double on) { return 1 / (on * (1 - on)); });
  }

 private:
  template <typename Term>
  Vector each_unit(const Vector& activity, Term term) const {
    // Keeps the divergence finite for a unit that is always off or always on.
    constexpr double kMargin = 1e-12;
    return mapped(activity, [&](double on) {
      return weight_ * term(kMargin + (1 - 2 * kMargin) * std::clamp(on, 0.0, 1.0));
    });
  }

  double target_;
  double weight_;
};

}  // namespace

Sparsity make_sparsity(double target, double weight) {
  if (weight > 0) return std::make_shared<KlDivergence>(target, weight);
  return nullptr;
}

}  // namespace rbmnet
