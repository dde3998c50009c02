#include "core/penalty/activity.h"

namespace rbmnet {
namespace {

// weight * sum_j KL(target || activity_j), of the sparse RBM.
class KlDivergence final : public ActivityPenalty {
 public:
  KlDivergence(double target, double weight) : target_(target), weight_(weight) {}

  double target() const override { return target_; }

  double value(const Vector& activity) const override {
    const Eigen::ArrayXd on = off_the_edges(activity);
    return weight_ *
           (target_ * (target_ / on).log() + (1 - target_) * ((1 - target_) / (1 - on)).log())
               .sum();
  }

  Vector slope(const Vector& activity) const override {
    const Eigen::ArrayXd on = off_the_edges(activity);
    return weight_ * (on - target_) / (on * (1 - on));
  }

  Vector curvature(const Vector& activity) const override {
    const Eigen::ArrayXd on = off_the_edges(activity);
    return weight_ * (target_ / on.square() + (1 - target_) / (1 - on).square());
  }

  Vector stiffness(const Vector& activity) const override {
    const Eigen::ArrayXd on = off_the_edges(activity);
    return weight_ / (on * (1 - on));
  }

 private:
  // Keeps the divergence finite for a unit that is always off or always on.
  static Eigen::ArrayXd off_the_edges(const Vector& activity) {
    constexpr double kMargin = 1e-12;
    return kMargin + (1 - 2 * kMargin) * activity.array().max(0.0).min(1.0);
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
