#include "core/solvers/cd/solver.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/inference/expectation.h"
#include "core/model/units.h"
#include "core/solvers/cd/ascent.h"
#include "core/solvers/cd/stopping.h"
#include "core/objective/objective.h"

namespace rbmnet {
namespace cd {
namespace {

// Large enough to fill the kernels, and small enough for several steps an epoch.
constexpr Index kBatchRows = 128;
constexpr double kMomentum = 0.5;
// Persistent chains lag behind the parameters, and a batch of this many rows is half noise.
constexpr double kPersistentStride = 0.5;
constexpr double kHalfStrideRows = 8;
// A round is long enough for this many Newton steps, and for the momentum to turn this often.
constexpr double kRoundNewtonSteps = 20;
constexpr double kRoundMomentumSpans = 8;
constexpr Index kLeastRoundEpochs = 5;
constexpr double kMostRoundEpochs = 1e3;
// Of a fixed number of epochs, a zero weight waits at most this share before it may enter.
constexpr double kMostPatienceShare = 0.125;
// The change of activity in a round below which a sparsity target has settled.
constexpr double kActivityDrift = 0.03;
// A hidden input this large means divergence. A default rate is then cut, down to this share.
constexpr double kLargestInput = 1e9;
constexpr double kRateCut = 4;
constexpr double kLeastCaution = 0.01;
// `threshold` holds at this many samples, and scales with the gradient's sampling error.
constexpr double kThresholdSamples = 1000;

Index choose_batch_size(const Problem& problem, const SolverSettings& settings) {
  if (settings.batch_size > 0) return settings.batch_size;
  return problem.data.samples() <= 2 * kBatchRows ? 2 * kBatchRows : kBatchRows;
}

// The share of a Newton step that batches of this size and weight can bear.
double stride(const std::vector<Batch>& batches, const SolverSettings& settings) {
  double heaviest = 0;
  for (const Batch& batch : batches) heaviest = std::max(heaviest, batch.weights.sum());
  const double rows = effective_rows(batches);
  return (settings.is_persistent() ? kPersistentStride : 1) * rows / (rows + kHalfStrideRows) /
         heaviest;
}

// The largest curvature that the uncentred gradient meets while about half of the units are on.
double plain_curvature(const Problem& problem) {
  const double variance = std::max(problem.null_variance.lpNorm<Eigen::Infinity>(), 0.25);
  const auto units = static_cast<double>(problem.hidden->units);
  return variance * (1 + units / 4) + (1 + problem.null_mean.squaredNorm()) / 16;
}

SolverSettings complete(SolverSettings settings, const Problem& problem, double stride) {
  if (std::isnan(settings.momentum)) settings.momentum = kMomentum;
  if (std::isnan(settings.learning_rate)) {
    const double rate = settings.proximal ? stride : stride / plain_curvature(problem);
    settings.learning_rate = rate * (1 - settings.momentum);
  }
  return settings;
}

Index count_round_epochs(const std::vector<Batch>& batches, const SolverSettings& settings) {
  const double steps = std::max(kRoundNewtonSteps / stride(batches, settings),
                                kRoundMomentumSpans / (1 - settings.momentum));
  const double epochs = std::min(steps / static_cast<double>(batches.size()), kMostRoundEpochs);
  return std::max<Index>(std::lround(epochs), kLeastRoundEpochs);
}

struct Divergence : std::runtime_error {
  Divergence()
      : std::runtime_error(
            "Contrastive divergence diverged. Lower `learning.rate` or `momentum` in "
            "rbmnet.control(), or use a larger lambda.") {}
};

// False for NaN.
template <typename Dense>
bool are_below(const Dense& values, double size) {
  return std::all_of(values.data(), values.data() + values.size(),
                     [&](double value) { return std::abs(value) < size; });
}

Matrix checked(Matrix inputs) {
  if (!are_below(inputs, kLargestInput)) throw Divergence();
  return inputs;
}

class CdSolver final : public Solver {
 public:
  CdSolver(const Problem& problem, const SolverSettings& settings, Random random, Workers& workers)
      : problem_(problem),
        workers_(workers),
        random_(random),
        chooses_rate_(std::isnan(settings.learning_rate)),
        batches_(deal_batches(problem.data, choose_batch_size(problem, settings), random_.split())),
        settings_(complete(settings, problem, stride(batches_, settings))),
        round_epochs_(count_round_epochs(batches_, settings_)),
        sampler_(problem, batches_, parameters_, settings.proximal, workers),
        ascent_(problem, batches_, settings_, patience(), parameters_),
        activity_(problem, batches_, workers),
        sparsity_(problem.sparsity, problem.hidden->units) {}

  bool has_objective() const override { return false; }

  Solution solve(const Request& request, Model& model) override {
    const ElasticNet& penalty = request.penalty;
    if (request.has_activations()) {
      seed_dead_units(problem_, penalty, request.activations, model, workers_);
      // A fixed number of epochs is spent once at each lambda, and not on its start.
      if (request.accuracy != Accuracy::kFull && settings_.epochs > 0) return {{true, 0}};
    }
    for (;; caution_ /= kRateCut) {
      try {
        return {attempt(penalty, model)};
      } catch (const Divergence&) {
        if (!chooses_rate_ || caution_ < kLeastCaution) throw;
      }
    }
  }

  CompactModel report(const Model& model, Outcome& outcome) const override {
    Model polished = model;
    outcome.converged = polish(polished) && outcome.converged;
    return CompactModel(polished);
  }

 private:
  // Short chains cannot tell how the model weighs its modes, and batches leave noise in the
  // activities. The hidden biases mend both, unless the user has set the steps. False if the result
  // is less likely than the null model.
  bool polish(Model& model) const {
    if (!chooses_rate_ || !settings_.proximal || !model.has_weights()) return true;
    if (problem_.sparsity && !problem_.hidden->is_limited()) {
      const Matrix links = problem_.posterior().predict(model, workers_).inputs;
      model.hidden_bias += sparsity_.settling_shift(links, problem_.data.share());
    }
    if (problem_.sparsity || settings_.epochs > 0 ||
        !expectation_for_fit(*problem_.hidden).is_exact())
      return true;
    const Objective objective(problem_, workers_);
    const StateGrid states = problem_.hidden->all_states();
    if (!problem_.data.has_missing()) objective.fit_hidden_biases(model, states);
    return objective.value(model, states) <= objective.null_value();
  }

  // Changes the model only if it succeeds.
  Outcome attempt(const ElasticNet& penalty, Model& model) {
    ascent_.load(penalty, model);
    activity_.forget();

    if (problem_.data.has_missing()) restart_imputation(model);
    particles_.assign(settings_.is_persistent() ? batches_.size() : 0, Matrix());
    const Outcome outcome = settings_.epochs > 0 ? run_fixed() : run_to_convergence(model);
    if (!are_below(parameters_.weights.all(), kInfinity) ||
        !are_below(parameters_.hidden_bias, kInfinity) ||
        !are_below(parameters_.visible_bias, kInfinity) ||
        !are_below(parameters_.variance, kInfinity)) {
      throw Divergence();
    }
    ascent_.save(penalty, model);
    return outcome;
  }

  double steps_in(Index epochs) const {
    return static_cast<double>(epochs) * static_cast<double>(batches_.size());
  }

  double patience() const {
    const double usual = steps_in(round_epochs_) / 2;
    return settings_.epochs > 0 ? std::min(usual, steps_in(settings_.epochs) * kMostPatienceShare)
                                : usual;
  }

  // Imputed cells hold a sample's hidden states in place, so they start from the true posterior.
  void restart_imputation(const Model& model) {
    const Matrix means = problem_.hidden_means(model, workers_);
    for (const Batch& batch : batches_) {
      sampler_.impute(batch, pick_columns(means, batch.rows), random_.split());
    }
  }

  void update(const Batch& batch, double cooling) {
    const HiddenLayer& hidden = *problem_.hidden;
    const Matrix data_inputs = checked(sampler_.begin(batch));
    Matrix data_means = hidden.marginals(data_inputs, workers_).means;
    const Matrix data_states = hidden.sample(data_inputs, random_.split(), workers_);

    const bool resumes = settings_.is_persistent() && particles_[batch.id].size() > 0;
    Matrix inputs =
        checked(sampler_.advance(resumes ? particles_[batch.id] : data_states, random_.split()));
    for (Index step = 1; step < settings_.gibbs_steps; ++step) {
      const Matrix states = hidden.sample(inputs, random_.split(), workers_);
      inputs = checked(sampler_.advance(states, random_.split()));
    }
    if (settings_.is_persistent()) {
      particles_[batch.id] = hidden.sample(inputs, random_.split(), workers_);
    }

    const Matrix chain_means = hidden.marginals(inputs, workers_).means;
    activity_.observe(batch, data_inputs, data_means, chain_means);
    Vector bias_gradient = times(data_means - chain_means, batch.weights);
    if (problem_.sparsity) {
      bias_gradient = sparsity_.update(bias_gradient, activity_, ascent_.bias_leverage(activity_),
                                       ascent_.weight_leverage(activity_));
      const Matrix slopes = repeat(sparsity_.slope(), batch.size());
      data_means -= hidden.jacobian_product(data_inputs, slopes, workers_);
    }
    ascent_.step(sampler_, batch, activity_, data_means, chain_means, bias_gradient,
                 caution_ * cooling);
    if (problem_.data.has_missing()) sampler_.impute(batch, data_states, random_.split());
  }

  // With `cools`, the learning rate falls to zero as a parabola, whose tail averages the noise out.
  void run_epochs(Index epochs, bool cools) {
    Indices order = first_indices(length(batches_));
    const double steps = steps_in(epochs);
    double left = steps;
    for (Index epoch = 0; epoch < epochs; ++epoch) {
      random_.shuffle(order);
      for (const Index id : order) update(batches_[id], cools ? std::pow(left-- / steps, 2) : 1);
    }
  }

  Outcome run_fixed() {
    const Index cooled = chooses_rate_ ? (settings_.epochs + 1) / 2 : 0;
    run_epochs(settings_.epochs - cooled, false);
    run_epochs(cooled, true);
    return {true, settings_.epochs};
  }

  StoppingRule::Round last_round(Index epochs) const {
    return {parameters_.weights,
            ascent_.velocity(),
            {activity_.variance(), ascent_.curvature()},
            {ascent_.unit_steps(activity_), ascent_.feature_steps()},
            caution_ * steps_in(epochs) / (1 - settings_.momentum)};
  }

  Outcome run_to_convergence(const Model& start) {
    const double samples = effective_rows(batches_) * steps_in(1);
    StoppingRule test(start.weights, settings_.threshold * std::sqrt(kThresholdSamples / samples));
    const Index cooled = std::min<Index>(2 * round_epochs_, settings_.most_iterations / 2);
    Outcome outcome{false, cooled};
    while (!outcome.converged && outcome.passes < settings_.most_iterations) {
      // Longer rounds tell a slow drift from slow noise.
      const Index wanted = std::max(round_epochs_, outcome.passes / 4);
      const Index epochs = std::min(wanted, settings_.most_iterations - outcome.passes);
      sparsity_.take_drift();
      run_epochs(epochs, false);
      outcome.passes += epochs;
      outcome.converged =
          epochs >= round_epochs_ && test.passes(last_round(epochs)) &&
          sparsity_.take_drift() <= std::max(kActivityDrift, 0.5 / std::sqrt(samples));
    }
    run_epochs(cooled, true);
    return outcome;
  }

  const Problem& problem_;
  Workers& workers_;
  Random random_;
  bool chooses_rate_;
  double caution_ = 1;  // cuts a chosen learning rate that has diverged
  std::vector<Batch> batches_;
  SolverSettings settings_;
  Index round_epochs_;
  Parameters parameters_;
  VisibleSampler sampler_;
  Ascent ascent_;
  Activity activity_;
  SparsityPull sparsity_;
  std::vector<Matrix> particles_;  // the persistent chains' hidden states, one for each row
};

}  // namespace
}  // namespace cd

std::unique_ptr<Solver> make_cd_solver(const Problem& problem, const SolverSettings& settings,
                                       Random random, Workers& workers) {
  return std::make_unique<cd::CdSolver>(problem, settings, random, workers);
}

}  // namespace rbmnet
