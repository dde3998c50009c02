#include "core/path/lambdas.h"

#include <cmath>

namespace rbmnet {
namespace {

// Of the noise lambda. Higher, the search sees too few features; lower, it fits noise.
constexpr double kAnchorShare = 0.55;
constexpr double kFirstStride = 1.5;
constexpr int kMostStrides = 25;
constexpr int kBisections = 3;
// Above one, the lambdas crowd towards the top, where signatures are short and change fastest.
constexpr double kCrowding = 1.35;

double null_lambda(Fitter& fitter, const WarmStart& anchor) {
  if (fitter.penalties().is_null(anchor.model))
    return std::max(anchor.lambda, fitter.penalties().noise_lambda());
  WarmStart alive = anchor;
  const auto survives = [&](double lambda) {
    Model model = alive.model;
    fitter.fit(lambda, Finish::kRough, model);
    if (fitter.penalties().is_null(model)) return false;
    alive = {std::move(model), lambda};
    return true;
  };
  double dead = alive.lambda * kFirstStride;
  // A ridge needs a far longer walk, so the strides grow.
  for (int stride = 0; stride < kMostStrides && survives(dead); ++stride)
    dead *= stride < 8 ? kFirstStride : 2;
  for (int bisection = 0; bisection < kBisections; ++bisection) {
    const double middle = std::sqrt(alive.lambda * dead);
    if (!survives(middle)) dead = middle;
  }
  return dead;
}

}  // namespace

double anchor_lambda(const Fitter& fitter, const PathSettings& settings) {
  const double usual = kAnchorShare * fitter.penalties().noise_lambda();
  if (!fitter.is_stochastic() || settings.lambdas.empty()) return usual;
  // Contrastive divergence spends no passes outside the lambdas asked for.
  return std::clamp(usual, settings.lambdas.back(), settings.lambdas.front());
}

std::vector<double> find_lambdas(Fitter& fitter, const PathSettings& settings,
                                 const WarmStart& anchor) {
  const double largest = null_lambda(fitter, anchor);
  const double ratio = std::isnan(settings.smallest_ratio)
                           ? fitter.penalties().smallest_lambda() / largest
                           : settings.smallest_ratio;
  std::vector<double> lambdas(settings.count, largest);
  for (Index at = 1; at < settings.count; ++at) {
    lambdas[at] *= std::pow(
        ratio,
        std::pow(static_cast<double>(at) / static_cast<double>(settings.count - 1), kCrowding));
  }
  return lambdas;
}

}  // namespace rbmnet
