// Plain loops that share no code with the core, and small random problems.
#ifndef RBMNET_TESTS_ORACLES_H
#define RBMNET_TESTS_ORACLES_H

#include <testthat/vendor/catch.h>

#include <cmath>
#include <vector>

#include "core/inference/factorised.h"

using namespace rbmnet;

inline Matrix normals(Index rows, Index cols, Random& random, double sd = 1) {
  Matrix values(rows, cols);
  for (Index at = 0; at < values.size(); ++at) values(at) = sd * random.normal();
  return values;
}

inline double distance(const Matrix& a, const Matrix& b) { return (a - b).cwiseAbs().maxCoeff(); }

inline Matrix product(const Matrix& a, const Matrix& b) { return a.lazyProduct(b); }

inline std::vector<Vector> every_state(Index units, Index least, Index most) {
  std::vector<Vector> states;
  for (Index bits = 0; bits < Index{1} << units; ++bits) {
    Vector state(units);
    for (Index unit = 0; unit < units; ++unit) state[unit] = static_cast<double>(bits >> unit & 1);
    const auto on = static_cast<Index>(state.sum());
    if (least <= on && on <= most) states.push_back(state);
  }
  return states;
}

// `gaussian` features and then `binomial` ones, with weights of the given sd.
inline Fitted random_fit(const Hidden& hidden, Index gaussian, Index binomial, double sd,
                         Random& random) {
  const Index features = gaussian + binomial;
  Fitted fitted{{{normals(hidden->units, features, random, sd), normals(features, 1, random),
                  Vector::Ones(features)},
                 normals(hidden->units, 1, random)},
                {{{{0, gaussian}, false}, {{gaussian, binomial}, false}},
                 {&family_named("gaussian"), &family_named("binomial")},
                 Vector::Ones(features)},
                hidden,
                Vector::Constant(hidden->units, hidden->even_activity())};
  fitted.model.variance.head(gaussian).setConstant(0.7);
  return fitted;
}

inline double plain_log_partition(const Fitted& fitted) {
  const Model& model = fitted.model;
  double total = 0;
  for (const Vector& state :
       every_state(model.units(), fitted.hidden->least, fitted.hidden->most)) {
    double energy = model.hidden_bias.dot(state);
    for (Index i = 0; i < model.features(); ++i) {
      const double t = model.weights.col(i).dot(state);
      const double b = model.visible_bias[i];
      const double v = model.variance[i];
      energy += fitted.visible.family(i).name() == "gaussian"
                    ? b * t + v * t * t / 2 + std::log(2 * M_PI * v) / 2
                    : std::log1p(std::exp(b + t));
    }
    total += std::exp(energy);
  }
  return std::log(total);
}

#endif
