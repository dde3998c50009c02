#include "core/path/lambdas.h"

#include <cmath>

#include "core/model/compact_model.h"

namespace rbmnet {
namespace {

// Of the noise lambda. Higher, the search sees too few features; lower, it fits noise.
constexpr double kAnchorShare = 0.55;
// The walk up multiplies lambda by this, and twice by it while the model uses most features. Such
// a model is dear to fit and far from dying, and under a ridge it has a long way to go.
constexpr double kStride = 1.5;
constexpr double kFurthestWalk = 5e6;  // as a multiple of the anchor
constexpr double kTopAccuracy = 1.06;
// Above one, the lambdas crowd towards the top, where signatures are short and change fastest.
constexpr double kCrowding = 1.35;

double null_lambda(Fitter& fitter, const WarmStart& anchor) {
  if (fitter.penalties().is_null(anchor.model))
    return std::max(anchor.lambda, fitter.penalties().noise_lambda());
  struct Survivor {
    CompactModel model;
    double lambda;
  };
  std::vector<Survivor> alive{{CompactModel(anchor.model), anchor.lambda}};
  const auto stride_from = [](const Model& model) {
    return 2 * length(model.features_in_use()) > model.features() ? square(kStride) : kStride;
  };
  double stride = stride_from(anchor.model);
  const auto survives = [&](double lambda, Accuracy accuracy) {
    Model model = alive.back().model.expand();
    fitter.fit(lambda, accuracy, model);
    // Units that do not pay can take more steps to die than a rough fit has.
    if (fitter.value() > 0) fitter.fit(lambda, Accuracy::kFull, model);
    if (fitter.penalties().is_null(model)) return false;
    alive.push_back({CompactModel(model), lambda});
    stride = stride_from(model);
    return true;
  };
  double dead = anchor.lambda * stride;
  while (dead < kFurthestWalk * anchor.lambda && survives(dead, Accuracy::kCoarse)) dead *= stride;
  // A coarse fit can take a dying unit for a live one.
  while (fitter.has_objective() && alive.size() > 1 &&
         !survives(alive.back().lambda, Accuracy::kRough)) {
    dead = alive.back().lambda;
    alive.pop_back();
  }
  while (dead > kTopAccuracy * alive.back().lambda) {
    const double middle = std::sqrt(alive.back().lambda * dead);
    if (!survives(middle, Accuracy::kRough)) dead = middle;
  }
  return dead;
}

}  // namespace

double anchor_lambda(const Fitter& fitter, const PathSettings& settings) {
  const double usual = kAnchorShare * fitter.penalties().noise_lambda();
  if (fitter.has_objective() || settings.lambdas.empty()) return usual;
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
