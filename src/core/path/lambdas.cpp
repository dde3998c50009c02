#include "core/path/lambdas.h"

#include <cmath>

namespace rbmnet {
namespace {

// A share of the noise lambda. Higher, the start sees too few features; lower, it fits noise.
constexpr double kStartShare = 0.55;
// The search for the largest lambda goes up by this factor, at most to this multiple of the start,
// and then bisects until its bracket is this narrow.
constexpr double kUpwardFactor = 1.5;
constexpr double kFurthestUp = 5e6;
constexpr double kNarrowestBracket = 1.06;
// Log lambda falls as this power of the position on the path. The lambdas thus crowd towards the
// top, where signatures are short and change fastest.
constexpr double kCrowding = 1.35;

// About the least lambda at which the model that is followed up from `start` loses its last unit.
double null_lambda(Fitter& fitter, const Estimate& start) {
  if (fitter.penalties().is_null(start.model))
    return std::max(start.lambda, fitter.penalties().noise_lambda());
  struct Survivor {
    CompactModel model;
    double lambda;
  };
  std::vector<Survivor> alive{{CompactModel(start.model), start.lambda}};
  // A model that uses most features is dear to fit and far from dying, so it takes a double step.
  const auto factor_for = [](const Model& model) {
    const bool is_dense = 2 * length(model.features_in_use()) > model.features();
    return is_dense ? square(kUpwardFactor) : kUpwardFactor;
  };
  double factor = factor_for(start.model);
  const auto survives = [&](double lambda, Accuracy accuracy) {
    Estimate estimate{alive.back().model.expand(), lambda};
    fitter.fit(lambda, accuracy, estimate);
    // A model that the null model beats can take more steps to die than a rough fit has.
    if (estimate.solution.objective > 0) fitter.fit(lambda, Accuracy::kFull, estimate);
    if (fitter.penalties().is_null(estimate.model)) return false;
    alive.push_back({CompactModel(estimate.model), lambda});
    factor = factor_for(estimate.model);
    return true;
  };
  double dead = start.lambda * factor;
  while (dead < kFurthestUp * start.lambda && survives(dead, Accuracy::kCoarse)) dead *= factor;
  // A coarse fit can take a dying unit for a live one.
  while (fitter.has_objective() && alive.size() > 1 &&
         !survives(alive.back().lambda, Accuracy::kRough)) {
    dead = alive.back().lambda;
    alive.pop_back();
  }
  while (dead > kNarrowestBracket * alive.back().lambda) {
    const double middle = std::sqrt(alive.back().lambda * dead);
    if (!survives(middle, Accuracy::kRough)) dead = middle;
  }
  return dead;
}

}  // namespace

double start_lambda(const Fitter& fitter, const PathSettings& settings) {
  const double usual = kStartShare * fitter.penalties().noise_lambda();
  if (fitter.has_objective() || settings.lambdas.empty()) return usual;
  // Contrastive divergence spends no passes outside the lambdas asked for.
  return std::clamp(usual, settings.lambdas.back(), settings.lambdas.front());
}

std::vector<double> find_lambdas(Fitter& fitter, const PathSettings& settings,
                                 const Estimate& start) {
  const double largest = null_lambda(fitter, start);
  const double ratio = std::isnan(settings.smallest_ratio)
                           ? fitter.penalties().smallest_lambda() / largest
                           : settings.smallest_ratio;
  std::vector<double> lambdas(settings.count, largest);
  for (Index at = 1; at < settings.count; ++at) {
    const double position = static_cast<double>(at) / static_cast<double>(settings.count - 1);
    lambdas[at] *= std::pow(ratio, std::pow(position, kCrowding));
  }
  return lambdas;
}

}  // namespace rbmnet
