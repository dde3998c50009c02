#include "core/support/quasi_newton.h"

#include <cmath>

namespace rbmnet {
namespace {

constexpr Index kMemory = 12;
constexpr Index kGrain = 8192;
// The zeros that a sparse step admits: a few, and more as the non-zeros grow.
constexpr Index kLeastAdmitted = 32;
constexpr Index kNonzeroPerAdmitted = 50;
// A secant with less curvature is noise, and one with little must not stretch the step too far.
constexpr double kLeastCurvature = 1e-6;
constexpr float kLongestScaling = 100;
// The line search asks for this share of the promised decrease, and cuts the step within bounds.
constexpr double kSufficientDecrease = 1e-4;
constexpr double kSharpestCut = 0.1;
constexpr int kMostCuts = 30;
// Only a plain step is sure to lead down, so later cuts do not compensate for stopped variables.
constexpr int kCompensatedCuts = 3;
// A value is a difference of sums at least this large, and rounds like them.
constexpr double kLeastMagnitude = 100;
constexpr double kRelativeRounding = 1e-13;

}  // namespace

QuasiNewton::QuasiNewton(const Composite& function, Point start, Workers& workers)
    : function_(function),
      workers_(workers),
      point_(std::move(start)),
      slopes_(point_.position.size()),
      free_(slopes_.size()),
      has_moved_(slopes_.size()) {
  find_slopes();
}

Orthant QuasiNewton::orthant(Range part) const {
  const Index at = part.begin;
  return {part.size, point_.position.data() + at, function_.l1.data() + at,
          function_.lower.data() + at, function_.upper.data() + at};
}

void QuasiNewton::find_slopes() {
  const Vector& position = point_.position;
  workers_.for_ranges(slopes_.size(), kGrain, [&](Range part) {
    residual_slopes(orthant(part), &point_.gradient[part.begin], &slopes_[part.begin]);
  });
  if (function_.stays_sparse) {
    Indices entering;
    Index nonzero = 0;
    for (Index at = 0; at < position.size(); ++at) {
      if (!(function_.l1[at] > 0)) continue;
      nonzero += position[at] != 0 ? 1 : 0;
      if (position[at] == 0 && slopes_[at] != 0) entering.push_back(at);
    }
    const auto refused = entering.begin() +
                         std::min(length(entering), kLeastAdmitted + nonzero / kNonzeroPerAdmitted);
    std::nth_element(entering.begin(), refused, entering.end(),
                     [&](Index a, Index b) { return std::abs(slopes_[a]) > std::abs(slopes_[b]); });
    std::for_each(refused, entering.end(), [&](Index at) { slopes_[at] = 0; });
  }
  for (Index at = 0; at < slopes_.size(); ++at) {
    const int is_free = static_cast<int>(std::abs(slopes_[at]) > 0);
    free_[at] = static_cast<float>(is_free);
    if (is_free <= has_moved_[at]) continue;
    has_moved_[at] = 1;
    moving_.push_back(at);
  }
}

// The two-loop recursion. The secants also move variables that are not free, which then count as
// stopped.
Vector QuasiNewton::direction() const {
  Eigen::VectorXf result(length(moving_));
  for (Index at = 0; at < result.size(); ++at)
    result[at] = static_cast<float>(slopes_[moving_[at]]);
  std::vector<float> shares(secants_.size());
  for (Index age = length(secants_) - 1; age >= 0; --age) {
    const auto& [step, change, curvature] = secants_[age];
    shares[age] = step.dot(result.head(step.size())) / curvature;
    result.head(step.size()) -= shares[age] * change;
  }
  // The first guess at the inverse Hessian is scaled to agree with the newest secant.
  const Secant none{{}, {}, 0};
  const Secant& newest = secants_.empty() ? none : secants_.back();
  Eigen::MatrixXf columns = Eigen::MatrixXf::Zero(free_.size(), 2);
  for (Index at = 0; at < result.size(); ++at)
    columns(moving_[at], 0) = result[at] * free_[moving_[at]];
  for (Index at = 0; at < newest.change.size(); ++at)
    columns(moving_[at], 1) = newest.change[at] * free_[moving_[at]];
  function_.precondition(free_, columns);
  float spread = 0;
  for (Index at = 0; at < newest.change.size(); ++at)
    spread += newest.change[at] * columns(moving_[at], 1);
  const float scaling =
      secants_.empty() ? 1
                       : newest.curvature / std::max(spread, newest.curvature / kLongestScaling);
  for (Index at = 0; at < result.size(); ++at) result[at] = scaling * columns(moving_[at], 0);

  for (Index age = 0; age < length(secants_); ++age) {
    const auto& [step, change, curvature] = secants_[age];
    result.head(step.size()) +=
        (shares[age] - change.dot(result.head(step.size())) / curvature) * step;
  }
  Vector whole = Vector::Zero(free_.size());
  for (Index at = 0; at < result.size(); ++at) whole[moving_[at]] = result[at];
  return whole;
}

// Each variable stops at its limits and at zero, and one that is not free stays.
Vector QuasiNewton::stopped(const Vector& aim) const {
  Vector reached(aim.size());
  workers_.for_ranges(aim.size(), kGrain, [&](Range part) {
    stop_at_orthant(orthant(part), &slopes_[part.begin], aim.data() + part.begin,
                    &reached[part.begin]);
  });
  return reached;
}

Vector QuasiNewton::trial_position(Vector aim, bool compensates) const {
  Vector reached = stopped(aim);
  if (!compensates || reached == aim) return reached;
  Eigen::VectorXf goes_on(aim.size());
  Eigen::MatrixXf shortfall(aim.size(), 1);
  for (Index at = 0; at < aim.size(); ++at) {
    shortfall(at) = static_cast<float>(reached[at] - aim[at]);
    goes_on[at] = free_[at] * static_cast<float>(reached[at] == aim[at]);
  }
  function_.precondition(goes_on, shortfall);
  for (Index at = 0; at < aim.size(); ++at) aim[at] = reached[at] + goes_on[at] * shortfall(at);
  return stopped(aim);
}

// Moves against `direction`.
std::optional<Point> QuasiNewton::search_line(const Vector& direction) const {
  const Vector& from = point_.position;
  const double rounding = kRelativeRounding * (std::abs(point_.smooth_value) + kLeastMagnitude);
  double size =
      1 / std::max(direction.cwiseAbs().cwiseQuotient(function_.longest_step).maxCoeff(), 1.0);
  for (int cut = 0; cut < kMostCuts; ++cut) {
    Point to{
        trial_position(from - size * direction, function_.is_coupled && cut < kCompensatedCuts),
        {},
        0};
    const double promised = (to.position - from).dot(slopes_);
    if (!(promised < 0)) {
      size /= 2;
      continue;
    }
    to.smooth_value = function_.smooth(to.position, to.gradient);
    double change = to.smooth_value - point_.smooth_value +
                    function_.l1.dot(to.position.cwiseAbs() - from.cwiseAbs());
    // Where rounding hides the change, the gradients at both ends still show it.
    if (std::abs(change) < rounding)
      change = promised + (to.position - from).dot(to.gradient - point_.gradient) / 2;
    if (change <= kSufficientDecrease * promised) return to;
    size *= std::isfinite(change)
                ? std::clamp(promised / (2 * (promised - change)), kSharpestCut, 0.5)
                : kSharpestCut;
  }
  return std::nullopt;
}

void QuasiNewton::learn(const Point& next) {
  const double size = (next.position - point_.position).norm();
  const double gain = 1 / size;
  const double curvature =
      (next.position - point_.position).dot(next.gradient - point_.gradient) * gain * gain;
  if (!(curvature > kLeastCurvature)) return;
  if (length(secants_) == kMemory) secants_.pop_front();
  Secant secant{Eigen::VectorXf(length(moving_)), Eigen::VectorXf(length(moving_)),
                static_cast<float>(curvature)};
  for (Index at = 0; at < length(moving_); ++at) {
    const Index own = moving_[at];
    secant.step[at] = static_cast<float>(gain * (next.position[own] - point_.position[own]));
    secant.change[at] = static_cast<float>(gain * (next.gradient[own] - point_.gradient[own]));
  }
  secants_.push_back(std::move(secant));
}

bool QuasiNewton::step() {
  std::optional<Point> next = search_line(direction());
  if (!next && !secants_.empty()) {
    secants_.clear();
    next = search_line(direction());
  }
  if (!next) return false;
  learn(*next);
  point_ = std::move(*next);
  find_slopes();
  return true;
}

}  // namespace rbmnet
