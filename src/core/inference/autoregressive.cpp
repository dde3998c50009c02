#include "core/inference/autoregressive.h"

#include "core/kernels/elementwise.h"

namespace rbmnet {
namespace {

constexpr int kRegressionSteps = 12;
// Units can be constant or collinear, and a regression then separable.
constexpr double kStateRidge = 1e-3;
constexpr double kStepDamping = 0.8;
// Keeps every unit able to flip.
constexpr double kMostLogOdds = 6;
constexpr double kCertainLogOdds = 50;
constexpr Index kDrawGrain = 128;

}  // namespace

// The Cholesky factor whitens each unit against those before it, for all the regressions at once.
// Their Hessians are then close to multiples of the identity.
Autoregressive::Autoregressive(const HiddenLayer& hidden, const Matrix& states) : hidden_(hidden) {
  const Index units = states.rows();
  const Vector share = Vector::Constant(states.cols(), 1 / static_cast<double>(states.cols()));
  const Vector mean = times(states, share);
  const Matrix centered = centered_rows(states, share);
  Matrix covariance = times_t(centered, centered) * share[0];
  covariance.diagonal().array() += kStateRidge;
  const Matrix whitening =
      solve_cholesky_factor(covariance, Matrix::Identity(units, units)).transpose();
  const Matrix white = times(whitening, centered);

  Matrix slopes = Matrix::Zero(units, units);
  bias_ = clipped_logit(mean, sigmoid(-kMostLogOdds));
  for (int step = 0; step < kRegressionSteps; ++step) {
    Matrix chances = repeat(bias_, states.cols());
    add_times(slopes, white, chances);
    sigmoid_in_place(chances.data(), chances.size());
    const Matrix residuals = states - chances;
    const Vector rate = mapped(mean_squares(residuals, share), [&](double variance) {
      return kStepDamping / (variance + kStateRidge) * share[0];
    });
    bias_ += scale_rows(row_sums(residuals), rate);
    slopes += scale_rows(times_t(residuals, white), rate);
    for (Index unit = 0; unit < units; ++unit) slopes.col(unit).head(unit + 1).setZero();
  }
  weights_ = times(slopes, whitening);
  bias_ -= times(weights_, mean);
}

double Autoregressive::log_odds(double input, double beta, Index unit, Index on_before) const {
  if (on_before >= hidden_.most) return -kCertainLogOdds;
  if (on_before + hidden_.units - unit <= hidden_.least) return kCertainLogOdds;
  return beta * std::clamp(input, -kMostLogOdds, kMostLogOdds);
}

Matrix Autoregressive::sample(Index count, double beta, const Random& random,
                              Workers& workers) const {
  Matrix states = Matrix::Zero(hidden_.units, count);
  workers.for_ranges(count, kDrawGrain, [&](Range part) {
    Vector inputs;
    for (Index at = part.begin; at < part.end(); ++at) {
      Random stream = random.stream(at);
      inputs = bias_;
      for (Index unit = 0, on = 0; unit < hidden_.units; ++unit) {
        if (stream.uniform() >= sigmoid(log_odds(inputs[unit], beta, unit, on))) continue;
        states(unit, at) = 1;
        inputs += weights_.col(unit);
        ++on;
      }
    }
  });
  return states;
}

Vector Autoregressive::chances(const Matrix& states, Matrix inputs, double beta) const {
  for (Index at = 0; at < states.cols(); ++at) {
    for (Index unit = 0, on = 0; unit < hidden_.units; ++unit) {
      const bool is_on = states(unit, at) != 0;
      const double odds = log_odds(inputs(unit, at) + bias_[unit], beta, unit, on);
      inputs(unit, at) = is_on ? -odds : odds;
      on += is_on ? 1 : 0;
    }
  }
  softplus_in_place(inputs.data(), inputs.size());
  Vector result = -column_sums(inputs);
  exp_in_place(result.data(), result.size());
  return result;
}

}  // namespace rbmnet
