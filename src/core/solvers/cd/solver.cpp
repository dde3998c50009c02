#include "core/solvers/cd/solver.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/model/units.h"
#include "core/solvers/cd/ascent.h"
#include "core/solvers/cd/stopping.h"
#include "core/support/bisection.h"

namespace rbmnet {
namespace cd {
namespace {

// Large enough to fill the kernels, and small enough for several steps an epoch.
constexpr Index kBatchRows = 128;
constexpr double kMomentum = 0.5;
// A batch of this many rows is half noise, and takes half of a Newton step.
constexpr double kNoisyRows = 8;
// A round is at least this many Newton steps, spans of the momentum, and epochs.
constexpr double kRoundNewtonSteps = 20;
constexpr double kRoundMomentumSpans = 8;
constexpr double kLeastRoundEpochs = 5;
// A hidden input this large means divergence. A default rate is then quartered, up to 4 times.
constexpr double kLargestInput = 1e9;
constexpr int kMostRestarts = 4;
// `threshold` holds at this many samples, and scales with the gradient's sampling error.
constexpr double kThresholdSamples = 1000;
// These bound the time of a calibration.
constexpr Index kCalibrationSteps = 200;
constexpr int kMostCalibrations = 6;
constexpr int kBisections = 20;
constexpr double kLeastStrength = 1e-2;  // the squared length of a live unit's weights

Index choose_batch_size(const Problem& problem, const SolverSettings& settings) {
  if (settings.batch_size > 0) return settings.batch_size;
  return problem.data.samples() <= 2 * kBatchRows ? 2 * kBatchRows : kBatchRows;
}

// The share of a Newton step that is stable with batches of this size and weight. Persistent chains
// lag behind the parameters, and halve it.
double newton_share(const std::vector<Batch>& batches, const SolverSettings& settings) {
  double heaviest = 0;
  for (const Batch& batch : batches) heaviest = std::max(heaviest, batch.weights.sum());
  const double rows = effective_rows(batches);
  return rows / (rows + kNoisyRows) / heaviest / (settings.is_persistent() ? 2 : 1);
}

// The largest curvature that the uncentred gradient meets while about half of the units are on.
double uncentred_curvature(const Problem& problem) {
  const double variance = std::max(problem.null_variance.lpNorm<Eigen::Infinity>(), 0.25);
  const auto units = static_cast<double>(problem.hidden->units);
  return variance * (1 + units / 4) + (1 + problem.null_mean.squaredNorm()) / 16;
}

SolverSettings with_defaults(SolverSettings settings, const Problem& problem, double share) {
  if (std::isnan(settings.momentum)) settings.momentum = kMomentum;
  if (std::isnan(settings.learning_rate)) {
    const double rate = settings.proximal ? share : share / uncentred_curvature(problem);
    settings.learning_rate = rate * (1 - settings.momentum);
  }
  return settings;
}

Index count_round_epochs(const std::vector<Batch>& batches, const SolverSettings& settings) {
  const double steps = std::max(kRoundNewtonSteps / newton_share(batches, settings),
                                kRoundMomentumSpans / (1 - settings.momentum));
  const double epochs = std::min(steps / static_cast<double>(batches.size()),
                                 static_cast<double>(settings.most_iterations));
  return std::lround(std::max(epochs, kLeastRoundEpochs));
}

struct Divergence : std::runtime_error {
  Divergence()
      : std::runtime_error(
            "Contrastive divergence diverged. Lower `learning.rate` or `momentum` in "
            "rbmnet.control(), or use a larger lambda.") {}
};

// Throws unless all values are smaller than `size`, which NaN is not.
template <typename Dense>
Dense checked(Dense values, double size = kLargestInput) {
  const auto is_small = [&](double value) { return std::abs(value) < size; };
  if (!std::all_of(values.data(), values.data() + values.size(), is_small)) throw Divergence();
  return values;
}

class CdSolver final : public Solver {
 public:
  CdSolver(const Problem& problem, const SolverSettings& settings, Random random, Workers& workers)
      : problem_(problem),
        workers_(workers),
        random_(random),
        chooses_rate_(std::isnan(settings.learning_rate)),
        batches_(deal_batches(problem.data, choose_batch_size(problem, settings), random_.split())),
        settings_(with_defaults(settings, problem, newton_share(batches_, settings))),
        round_epochs_(count_round_epochs(batches_, settings_)),
        sampler_(problem, batches_, parameters_, settings.proximal, workers),
        ascent_(problem, batches_, settings_, averaging_steps(), parameters_),
        moments_(problem, batches_, workers) {}

  bool has_objective() const override { return false; }

  Solution solve(const Request& request, Model& model) override {
    penalty_ = request.penalty;
    if (request.has_activations()) {
      seed_dead_units(problem_, request.penalty, request.activations, model, workers_);
      // A fixed number of epochs is spent once at each lambda, and not on its start.
      if (request.accuracy != Accuracy::kFull && settings_.epochs > 0) return {{true, 0}};
    }
    for (;; ++restarts_) {
      try {
        return {attempt(request, model)};
      } catch (const Divergence&) {
        if (!chooses_rate_ || restarts_ == kMostRestarts) throw;
      }
    }
  }

  // The calibration. It is no warm start, since the chain would undo it.
  CompactModel report(const Model& model, Outcome& outcome) const override {
    if (!settings_.calibrates || !model.has_weights()) return CompactModel(model);
    Model scaled = model;
    const Solution solution = calibrate(scaled);
    // The factor of a unit that does not pay falls towards zero, but never to it.
    const Vector activity = times(solution.activations, problem_.data.share());
    const Vector strength = scaled.unit_strength();
    for (const Index unit : scaled.live_units()) {
      if (strength[unit] < kLeastStrength) retire_unit(problem_, unit, activity[unit], scaled);
    }
    if (!scaled.has_weights()) return CompactModel(problem_.null_model);
    const bool beats_null = solution.objective <= penalty_.value(scaled.weights);
    outcome.converged = outcome.converged && beats_null;
    return CompactModel(beats_null ? scaled : problem_.null_model);
  }

 private:
  // A sample of states can miss a mode that the chain never saw, and mislead the fit. The solver
  // remembers the modes that it finds, so it is asked again for as long as that gains.
  Solution calibrate(Model& model) const {
    const auto solver = make_solver(problem_, {Method::kMl, settings_.threshold, kCalibrationSteps},
                                    random_, workers_);
    if (problem_.sparsity && !problem_.hidden->is_limited()) meet_target(model);
    Solution solution{{}, kInfinity};
    for (int round = 0; round < kMostCalibrations; ++round) {
      const double before = solution.objective;
      solution = solver->solve({penalty_, Accuracy::kFull, {}, Unknowns::kScales}, model);
      if (solution.error == 0 || std::abs(before - solution.objective) < 2 * solution.error) break;
    }
    return solution;
  }

  // Batches leave the activities swinging about their target, and a unit that ends always off has
  // no gradient. So a calibration starts from the biases that meet the target on all samples.
  void meet_target(Model& model) const {
    const Matrix inputs = problem_.posterior().predict(model, workers_).inputs;
    const Vector range = Vector::Constant(model.units(), 2 * inputs.cwiseAbs().maxCoeff());
    model.hidden_bias += bisect(range, kBisections, [&](const Vector& shift) {
      const Matrix means = problem_.hidden->marginals(shift_rows(inputs, shift), workers_).means;
      return problem_.sparsity->slope(times(means, problem_.data.share()));
    });
  }

  // Changes the model only if it succeeds.
  Outcome attempt(const Request& request, Model& model) {
    ascent_.load(request.penalty, model);
    moments_.forget();
    if (problem_.data.has_missing()) restart_imputation(model);
    particles_.assign(settings_.is_persistent() ? batches_.size() : 0, Matrix());
    const Outcome outcome = settings_.epochs > 0 ? run_fixed() : run_to_convergence(request);
    checked(parameters_.weights.all(), kInfinity);
    checked(parameters_.hidden_bias, kInfinity);
    checked(parameters_.visible_bias, kInfinity);
    checked(parameters_.variance, kInfinity);
    ascent_.save(request.penalty, model);
    return outcome;
  }

  double damping() const { return std::pow(0.25, restarts_); }

  double steps_in(Index epochs) const {
    return static_cast<double>(epochs) * static_cast<double>(batches_.size());
  }

  // Of a zero weight's gradient: half a round, or at most an eighth of a fixed number of epochs.
  double averaging_steps() const {
    const double usual = steps_in(round_epochs_) / 2;
    return settings_.epochs > 0 ? std::min(usual, steps_in(settings_.epochs) / 8) : usual;
  }

  // Imputed cells hold a sample's hidden states in place, so they start from the true posterior.
  void restart_imputation(const Model& model) {
    const Matrix means = problem_.hidden_means(model, workers_);
    for (const Batch& batch : batches_) {
      sampler_.impute(batch, pick_columns(means, batch.rows), random_.split());
    }
  }

  // The hidden means after `gibbs_steps` steps from the data's states or, for persistent chains,
  // from where this batch's last ended.
  Matrix run_chains(const Batch& batch, const Matrix& data_states) {
    const HiddenLayer& hidden = *problem_.hidden;
    const bool resumes = settings_.is_persistent() && particles_[batch.id].size() > 0;
    Matrix inputs =
        checked(sampler_.advance(resumes ? particles_[batch.id] : data_states, random_.split()));
    const auto draw = [&] { return hidden.sample(inputs, random_.split(), workers_); };
    for (Index step = 1; step < settings_.gibbs_steps; ++step)
      inputs = checked(sampler_.advance(draw(), random_.split()));
    if (settings_.is_persistent()) particles_[batch.id] = draw();
    return hidden.marginals(inputs, workers_).means;
  }

  // Any `clamped` inputs, for all samples, stand in for the model's own in the data's statistics.
  void update(const Batch& batch, double rate_factor, const Matrix& clamped) {
    const HiddenLayer& hidden = *problem_.hidden;
    Matrix inputs = checked(sampler_.begin(batch));
    if (clamped.size() > 0) inputs = pick_columns(clamped, batch.rows);
    Matrix data_means = hidden.marginals(inputs, workers_).means;
    const Matrix data_states = hidden.sample(inputs, random_.split(), workers_);
    const Matrix chain_means = run_chains(batch, data_states);
    moments_.observe(batch, inputs, data_means, chain_means);

    Vector bias_gradient = times(data_means - chain_means, batch.weights);
    if (problem_.sparsity && clamped.size() == 0) {
      const Vector& slope = ascent_.add_sparsity(moments_, bias_gradient);
      data_means -= hidden.jacobian_product(inputs, repeat(slope, batch.size()), workers_);
    }
    ascent_.step(sampler_, batch, moments_, data_means, chain_means, bias_gradient, rate_factor);
    if (problem_.data.has_missing()) sampler_.impute(batch, data_states, random_.split());
  }

  // With `decays`, the learning rate falls to zero as a parabola, which averages the noise out.
  void run_epochs(Index epochs, bool decays, const Matrix& clamped = {}) {
    Indices order = first_indices(length(batches_));
    const double steps = steps_in(epochs);
    double left = steps;
    for (Index epoch = 0; epoch < epochs; ++epoch) {
      random_.shuffle(order);
      for (const Index id : order)
        update(batches_[id], damping() * (decays ? square(left-- / steps) : 1), clamped);
    }
  }

  Outcome run_fixed() {
    const Index decaying = chooses_rate_ ? (settings_.epochs + 1) / 2 : 0;
    run_epochs(settings_.epochs - decaying, false);
    run_epochs(decaying, true);
    return {true, settings_.epochs};
  }

  Outcome run_to_convergence(const Request& request) {
    const Index most = settings_.most_iterations;
    const Index decaying = std::min(2 * round_epochs_, most / 2);
    // Seeds are regressions on one unit at a time. Together they explain the features several times
    // over, and the units' own inputs are meaningless until the weights have been fitted jointly.
    const Index clamped = request.has_activations() ? std::min(round_epochs_, most / 4) : 0;
    if (clamped > 0) run_epochs(clamped, false, clipped_logit(request.activations, 1e-6));

    const double samples = effective_rows(batches_) * steps_in(1);
    StoppingRule rule(parameters_.weights.top(problem_.hidden->units),
                      settings_.threshold * std::sqrt(kThresholdSamples / samples));
    Outcome outcome{false, clamped + decaying};
    while (!outcome.converged && outcome.passes < most) {
      // Longer rounds tell a slow drift from slow noise.
      const Index epochs =
          std::min(std::max(round_epochs_, outcome.passes / 4), most - outcome.passes);
      run_epochs(epochs, false);
      outcome.passes += epochs;
      outcome.converged = epochs >= round_epochs_ &&
                          rule.is_met({parameters_.weights,
                                       ascent_.velocity(),
                                       {moments_.variance(), ascent_.curvature()},
                                       {ascent_.unit_steps(moments_), ascent_.feature_steps()},
                                       damping() * steps_in(epochs) / (1 - settings_.momentum)});
    }
    run_epochs(decaying, true);
    return outcome;
  }

  const Problem& problem_;
  Workers& workers_;
  Random random_;
  bool chooses_rate_;
  int restarts_ = 0;
  std::vector<Batch> batches_;
  SolverSettings settings_;
  Index round_epochs_;
  Parameters parameters_;
  VisibleSampler sampler_;
  Ascent ascent_;
  RunningMoments moments_;
  ElasticNet penalty_;             // of the last solve
  std::vector<Matrix> particles_;  // the persistent chains' hidden states, one for each row
};

}  // namespace
}  // namespace cd

std::unique_ptr<Solver> make_cd_solver(const Problem& problem, const SolverSettings& settings,
                                       Random random, Workers& workers) {
  return std::make_unique<cd::CdSolver>(problem, settings, random, workers);
}

}  // namespace rbmnet
