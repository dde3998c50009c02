#include "core/solvers/ml/splitting.h"

#include <cmath>
#include <limits>
#include <optional>

#include "core/inference/gibbs.h"
#include "core/solvers/ml/activity.h"
#include "core/solvers/ml/data_statistics.h"
#include "core/solvers/ml/feature_steps.h"
#include "core/solvers/ml/ising.h"
#include "core/solvers/ml/multiplier.h"
#include "core/visible/binomial.h"
#include "core/visible/gaussian.h"

namespace rbmnet {
namespace {

// A sampled Ising model follows slowly and noisily, so everything else is more guarded with it.
struct Tuning {
  double deficit;  // how far from definite the multiplier may go
  // How many of its next updates the features see already. Many units leave the features slow to
  // follow, and this damps the swings that the lag would set off.
  double lookahead;
  double stiffness_ridge;  // on the covariance, where the stiffness inverts it
  double stiffness_factor;
  int sweeps;  // of coordinate descent, in a step of the Gaussian features
};
constexpr Tuning kEnumerated{0.01, 0, 0.005, 1, 2};
constexpr Tuning kSampled{0.3, 3, 0.05, 3, 3};

constexpr Index kIsingChains = 1024;
constexpr Index kGaussianStepsPerRound = 3;
constexpr Index kLongestWait = 8;    // rounds without an expectation step
constexpr Index kLongestStall = 25;  // rounds without a small slack
constexpr int kMostNewtonSteps = 20;
constexpr double kMeanMargin = 1e-7;
constexpr double kLongestCouplingStep = 5;
constexpr double kSmallLoss = 0.1;
constexpr double kLongRate = 4;  // above 5.8, a long step and a plain one together could diverge

class Splitter {
 public:
  Splitter(const SplittingTask& task, const Multipliers& multipliers, Model& model)
      : task_(task),
        tuning_(is_sampled() ? kSampled : kEnumerated),
        problem_(task.objective.problem()),
        workers_(task.objective.workers()),
        features_(task.objective.visible().all),
        model_(model),
        steps_(task.objective, task.penalty, model, tuning_.sweeps),
        gaussian_(gaussian_energy(machine(), features_.gaussian, workers_)),
        ising_(gaussian_),
        multiplier_(multipliers.correlation, tuning_.deficit),
        statistics_(problem_, std::min(task.threshold / 10, 1e-3), workers_),
        surplus_(multipliers.surplus) {
    ising_.field += model.hidden_bias;
    ising_.constant = 0;
    note_sound_model();
  }

  Split run();
  Multipliers multipliers() const { return {multiplier_.excess_correlation(), surplus_}; }

 private:
  Machine machine() const { return {model_, task_.objective.visible(), 0}; }
  bool is_sampled() const { return task_.states == nullptr; }
  bool is_exact() const {
    return !is_sampled() && !problem_.sparsity.is_on() && features_.binomial.empty();
  }
  const StateGrid& states() const { return sample_ ? *sample_ : *task_.states; }
  Matrix slack() const { return ising_.coupling - gaussian_.coupling; }
  double slack_loss() const { return multiplier_.loss_of(slack()); }
  double consistent_loss() const { return static_cast<double>(model_.units()) / 10; }
  // Grows, so that the noise of the chains averages out.
  double inertia() const { return 1.5 + 0.15 * static_cast<double>(round_); }

  double expectation_rate() const;
  void expect();
  void weigh_states();
  StepReport step_features(bool is_first);
  void step_binomial_features(const AssumedMoments& assumed, StepReport& report);
  void step_hidden(bool is_first);
  StepReport maximize();
  void note_sound_model();
  void save(double loss);
  bool has_settled(const StepReport& report, double loss) const;

  const SplittingTask& task_;
  const Tuning tuning_;
  const Problem& problem_;
  Workers& workers_;
  const FeatureSet& features_;
  Model& model_;
  // The last model whose slack was small, in case the rounds end on one where it is not. Empty
  // while that is `model_`.
  std::optional<Model> sound_;
  double sound_loss_ = 1e6;
  Index round_ = 0;
  Index expectations_ = 0;
  double caution_ = 1;  // doubles whenever the slack flares up

  GaussianSteps steps_;
  Quadratic gaussian_;  // what the Gaussian features add to log p(h)
  Quadratic ising_;     // what stands in for that and the hidden biases
  Vector mean_;
  Multiplier multiplier_;

  DataStatistics statistics_;
  double activation_change_ = 1;  // at the last expectation step, in a unit's mean
  Vector surplus_;

  Matrix chains_;
  std::optional<StateGrid> sample_;
  Matrix binomial_energy_;
  Matrix log_weights_;
  double binomial_step_ = 1;
};

// Units that compete, or are held to a target, change many samples at once. Averaging the
// statistics over rounds lets the couplings keep up. Free units instead drift, a few samples at a
// time. Every other step is then a long one, and the plain step after it undoes any overshoot.
double Splitter::expectation_rate() const {
  if (problem_.sparsity.is_on())
    return std::max(0.05, 0.7 - static_cast<double>(round_) / 60) / caution_;
  if (problem_.hidden.is_limited()) return (is_sampled() ? 0.3 : 1) / caution_;
  const bool drifts = is_exact() && !problem_.data.has_missing() && caution_ == 1 &&
                      expectations_ > 2 && slack_loss() < consistent_loss();
  return drifts && expectations_ % 2 == 0 ? kLongRate : 1 / caution_;
}

void Splitter::expect() {
  const Objective& objective = task_.objective;
  if (task_.activations != nullptr && round_ == 0) {
    statistics_.approach(*task_.activations, objective.null_missing(*task_.activations), 1);
  } else {
    Statistics missing;
    const Matrix fresh =
        targeted_activations(objective, model_, round_, surplus_, missing).activations;
    const double change =
        statistics_.approach(fresh, missing, round_ == 0 ? 1 : expectation_rate());
    if (round_ > 0) activation_change_ = change;
  }
  ++expectations_;
  steps_.set_data(statistics_.seen());

  mean_ = (1 - kMeanMargin) * statistics_.seen().h.array().max(0.0).min(1.0) +
          kMeanMargin * even_activity(problem_.hidden);
  multiplier_.follow(statistics_.activations(), problem_.data.share(), mean_);
}

void Splitter::weigh_states() {
  if (is_sampled()) {
    Random random = task_.random.stream(round_);
    // The chains begin at the samples' own activations, so that they cover the modes that the data
    // has.
    if (round_ == 0)
      chains_ =
          states_near_activations(problem_.hidden, statistics_.activations(), problem_.data.share(),
                                  kIsingChains, random.split(), workers_);
    sweep_states({machine(), ising_}, problem_.hidden, round_ == 0 ? 3 : 1, random, workers_,
                 chains_);
    sample_ = StateGrid::listing(chains_);
    log_weights_ = states().log_allowed();
    return;
  }
  if (round_ == 0)
    binomial_energy_ = binomial_energy(machine(), features_.binomial, states(), workers_);
  log_weights_ = states().log_allowed() + binomial_energy_ + states().table(ising_);
}

// The Ising model absorbs what the step does to the fields and couplings of p(h). What it cannot
// absorb sets the size of the next step.
void Splitter::step_binomial_features(const AssumedMoments& assumed, StepReport& report) {
  Matrix chances = log_weights_;
  normalize_log_weights(chances);
  const Vector field = visible_field(machine(), mean_);
  StepReport binomial = step_binomial(task_.objective, task_.penalty, statistics_.seen(), states(),
                                      chances, assumed, binomial_step_, model_);
  Quadratic absorbed =
      centered_quadratic(field - visible_field(machine(), mean_), -binomial.energy.coupling, mean_);
  Matrix change = states().table(absorbed) - binomial_energy_;
  binomial_energy_ = binomial_energy(machine(), features_.binomial, states(), workers_);
  change += binomial_energy_;
  change.array() -= change.cwiseProduct(chances).sum();
  absorbed.constant = 0;
  ising_ += absorbed;
  log_weights_ += change;

  const double upset = std::sqrt(change.cwiseAbs2().cwiseProduct(chances).sum());
  binomial_step_ =
      std::clamp(binomial_step_ * std::clamp(0.7 / (upset + 1e-9), 0.3, 1.5), 0.01, 1.0);
  binomial.energy = Quadratic(model_.units());
  report += binomial;
}

StepReport Splitter::step_features(bool is_first) {
  const bool looks_ahead = tuning_.lookahead > 0 && multiplier_.stiffness().size() > 0;
  const Matrix covariance =
      looks_ahead ? multiplier_.stepped(tuning_.lookahead * slack()) : multiplier_.covariance();
  const AssumedMoments assumed{mean_, covariance, needed_anchoring(covariance)};
  StepReport report = steps_.step(assumed, is_first);
  gaussian_ = report.energy;
  if (!is_first) return report;
  if (!features_.binomial.empty()) step_binomial_features(assumed, report);

  const Matrix stiffness =
      coupling_stiffness(report.stiffness, covariance, tuning_.stiffness_ridge + assumed.anchoring);
  multiplier_.note_stiffness((tuning_.stiffness_factor * caution_ * stiffness).array() +
                             (is_sampled() ? 10 * inertia() : 1e-3));
  return report;
}

void Splitter::step_hidden(bool is_first) {
  const Matrix gap = slack();
  const IsingTarget target{mean_, multiplier_.covariance(), gap, multiplier_.stiffness()};
  if (!is_sampled()) {
    const Quadratic change = adjust_ising(states(), log_weights_, target, {kMostNewtonSteps, 0, 0});
    ising_ += change;
    log_weights_ += states().table(change);
  } else if (is_first) {
    Quadratic change = adjust_ising(states(), log_weights_, target, {1, 8, 1});
    const double divisor =
        std::max(inertia(), change.coupling.cwiseAbs().maxCoeff() / kLongestCouplingStep);
    change.field /= divisor;
    change.coupling /= divisor;
    ising_ += change;
  }
  multiplier_.step(slack());
}

StepReport Splitter::maximize() {
  weigh_states();
  StepReport report = step_features(true);
  step_hidden(true);
  for (Index step = 1; step < kGaussianStepsPerRound && !features_.gaussian.empty(); ++step) {
    const double loss = slack_loss();
    if (!is_sampled() && loss < kSmallLoss) break;
    step_features(false);
    // Many weights have entered, so the stiffness is out of date.
    if (slack_loss() > 10 * loss + consistent_loss()) break;
    step_hidden(false);
  }
  return report;
}

// Binomial steps change the model in place, so with them it is copied at once.
void Splitter::note_sound_model() {
  sound_ = features_.binomial.empty() ? std::nullopt : std::optional(model_);
}

// Brings the model up to date, and keeps it if its slack is the smallest yet, or small.
void Splitter::save(double loss) {
  const bool is_sound = loss < std::max(sound_loss_, consistent_loss());
  if (!is_sound && !sound_) sound_ = model_;
  steps_.save(mean_, model_);
  model_.hidden_bias = ising_.field - gaussian_.field + times(slack(), mean_);
  if (!is_sound) return;
  note_sound_model();
  sound_loss_ = loss;
}

bool Splitter::has_settled(const StepReport& report, double loss) const {
  const double threshold = task_.threshold;
  if (!is_sampled())
    return round_ > 0 && report.largest_change < threshold / 2 && loss < threshold / 100;
  const auto weights = static_cast<double>((model_.weights.array() != 0).count() + 1);
  return expectations_ > 3 && std::sqrt(report.squared_change / weights) < 2 * threshold &&
         loss < threshold * static_cast<double>(model_.units());
}

Split Splitter::run() {
  const auto units = static_cast<double>(model_.units());
  bool is_settled = false;
  bool converged = false;
  double loss = 0;
  double least_loss = std::numeric_limits<double>::infinity();
  Index last_expectation = 0;
  double record_loss = sound_loss_;
  for (Index last_sound = 0; round_ <= last_sound + kLongestStall && !converged; ++round_) {
    // After the last round, the slack is still worth taking up.
    const bool is_over = round_ >= task_.most_rounds;
    if (is_over && (is_sampled() || features_.gaussian.empty() || loss < kSmallLoss ||
                    round_ >= task_.most_rounds + kLongestWait)) {
      break;
    }
    // The posterior ignores the slack, so it waits while that is large. Saturated activations often
    // stay as they are, and need no pass over the data until the weights have settled.
    const bool is_still = !is_settled && !is_sampled() && !problem_.data.has_missing() &&
                          activation_change_ < task_.threshold / 100;
    if (!is_over &&
        ((loss < units / 2 && !is_still) || round_ >= last_expectation + kLongestWait)) {
      if (round_ > 0) save(loss);
      expect();
      last_expectation = round_;
    }
    const StepReport report = maximize();
    loss = slack_loss();
    if (!(loss < 1e12)) break;
    if (loss < std::max(record_loss, consistent_loss())) {
      if (is_sampled()) save(loss);
      record_loss = loss;
      last_sound = round_;
    }
    // New activations explain a flare, if the features can follow them exactly.
    if (last_expectation == round_ && is_exact()) least_loss = loss;
    if (loss > 10 * least_loss + units) {
      caution_ *= 2;
      least_loss = loss;
    }
    least_loss = std::min(least_loss, loss);
    is_settled = has_settled(report, loss);
    converged = is_settled && (is_sampled() || last_expectation == round_);
  }
  if (round_ > 0) save(loss);
  if (sound_) model_ = std::move(*sound_);
  if (problem_.sparsity.is_on()) {
    Statistics unused;
    model_.hidden_bias +=
        targeted_activations(task_.objective, model_, round_, surplus_, unused).shift;
  }
  return {{converged, expectations_}, statistics_.activations(), sound_loss_ < consistent_loss()};
}

}  // namespace

Split split(const SplittingTask& task, Multipliers& multipliers, Model& model) {
  Splitter splitter(task, multipliers, model);
  Split result = splitter.run();
  multipliers = splitter.multipliers();
  if (!multipliers.correlation.allFinite() || !multipliers.surplus.allFinite()) {
    multipliers.correlation.setZero();
    multipliers.surplus.setZero();
  }
  return result;
}

}  // namespace rbmnet
