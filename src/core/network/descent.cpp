#include "core/network/descent.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace rbmnet {
namespace {

constexpr Index kMemory = 8;
constexpr Index kLeastAdmitted = 32;
constexpr Index kNonzeroPerAdmitted = 50;
constexpr int kMostHalvings = 30;
constexpr double kSufficientDecrease = 1e-4;

}  // namespace

OrthantDescent::OrthantDescent(Smooth smooth, Vector start, Vector l1, Vector metric)
    : smooth_(std::move(smooth)),
      position_(std::move(start)),
      l1_(std::move(l1)),
      metric_(std::move(metric)),
      value_(smooth_(position_, gradient_) + l1_.dot(position_.cwiseAbs())) {}

// The subgradient of least size. Only the steepest few zeros may leave zero at one step, which
// keeps every position sparse, and not just the minimum.
Vector OrthantDescent::steepest_slope() const {
  Vector slope(position_.size());
  Indices entering;
  Index nonzero = 0;
  for (Index at = 0; at < slope.size(); ++at) {
    const double pull = position_[at] != 0 ? std::copysign(l1_[at], position_[at])
                                           : std::clamp(-gradient_[at], -l1_[at], l1_[at]);
    slope[at] = gradient_[at] + pull;
    if (l1_[at] == 0 || (position_[at] == 0 && slope[at] == 0)) continue;
    if (position_[at] == 0) {
      entering.push_back(at);
    } else {
      ++nonzero;
    }
  }
  const Index admitted = kLeastAdmitted + nonzero / kNonzeroPerAdmitted;
  if (length(entering) <= admitted) return slope;
  std::nth_element(entering.begin(), entering.begin() + admitted, entering.end(),
                   [&](Index a, Index b) { return std::abs(slope[a]) > std::abs(slope[b]); });
  for (Index rank = admitted; rank < length(entering); ++rank) slope[entering[rank]] = 0;
  return slope;
}

// The two-loop recursion, over the coordinates that are free to move.
Vector OrthantDescent::direction(const Vector& slope) const {
  Indices free;
  for (Index at = 0; at < slope.size(); ++at) {
    if (slope[at] != 0 || position_[at] != 0) free.push_back(at);
  }
  const Vector metric = pick(metric_, free);
  Vector remainder = pick(slope, free);
  std::vector<Secant> used;
  std::vector<double> curvatures;
  std::vector<double> amounts;
  for (const Secant& secant : secants_) {
    Secant part{pick(secant.move, free), pick(secant.gradient_change, free)};
    const double curvature = part.move.dot(part.gradient_change);
    if (curvature <= 1e-8 * part.move.norm() * part.gradient_change.norm()) continue;
    curvatures.push_back(curvature);
    amounts.push_back(part.move.dot(remainder) / curvature);
    remainder -= amounts.back() * part.gradient_change;
    used.push_back(std::move(part));
  }
  // With no curvature to go by, the first trial is a move of unit length.
  const double size = used.empty()
                          ? 1 / std::sqrt(metric.dot(remainder.cwiseAbs2()))
                          : curvatures[0] / metric.dot(used[0].gradient_change.cwiseAbs2());
  remainder = size * metric.cwiseProduct(remainder);
  for (Index age = length(used) - 1; age >= 0; --age) {
    remainder += (amounts[age] - used[age].gradient_change.dot(remainder) / curvatures[age]) *
                 used[age].move;
  }
  Vector result = Vector::Zero(slope.size());
  for (Index at = 0; at < length(free); ++at) result[free[at]] = -remainder[at];
  return result;
}

bool OrthantDescent::search(const Vector& slope, const Vector& direction) {
  Vector trial(position_.size());
  Vector gradient;
  for (int halvings = 0; halvings <= kMostHalvings; ++halvings) {
    const double size = std::ldexp(1.0, -halvings);
    for (Index at = 0; at < trial.size(); ++at) {
      const double moved = position_[at] + size * direction[at];
      const double orthant = position_[at] != 0 ? position_[at] : -slope[at];
      trial[at] = l1_[at] > 0 && moved * orthant <= 0 ? 0 : moved;
    }
    const double promised = slope.dot(trial - position_);
    if (!(promised < 0)) continue;
    const double value = smooth_(trial, gradient) + l1_.dot(trial.cwiseAbs());
    if (!(value < value_ + kSufficientDecrease * promised)) continue;
    if (length(secants_) == kMemory) secants_.pop_back();
    secants_.push_front({trial - position_, gradient - gradient_});
    position_ = std::move(trial);
    gradient_ = std::move(gradient);
    value_ = value;
    return true;
  }
  return false;
}

bool OrthantDescent::step() {
  const Vector slope = steepest_slope();
  if (slope.isZero(0)) return false;
  if (search(slope, direction(slope))) return true;
  if (secants_.empty()) return false;
  secants_.clear();
  return search(slope, direction(slope));
}

}  // namespace rbmnet
