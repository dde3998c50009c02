#include "core/solvers/ml/splitting.h"

#include <cmath>
#include <optional>

#include "core/model/marginal.h"
#include "core/solvers/ml/activity.h"
#include "core/solvers/ml/borderline.h"
#include "core/solvers/ml/data_statistics.h"
#include "core/solvers/ml/feature_steps.h"
#include "core/solvers/ml/ising.h"
#include "core/solvers/ml/linear_half.h"
#include "core/solvers/ml/multiplier.h"

namespace rbmnet {
namespace {

// How far from definite the multiplier's correlations may go. An exact optimum can lie on that
// boundary, and a relaxed one beyond it.
constexpr double kDeficit = 0.01;
constexpr double kRelaxedDeficit = 0.3;
// Dense weights meet that negative curvature in full, and run away unless each step is held back.
constexpr double kRelaxedAnchoring = 1.5;
// A step costs about a third of a pass over the data. Under momentum a lag turns into a swing, so
// there the steps go on until the slack costs this share of the round's squared change.
constexpr Index kGaussianStepsPerRound = 3;
constexpr Index kLinearStepsPerRound = 16;
constexpr double kLagShare = 0.2;
constexpr Index kLongestWait = 8;    // rounds without an expectation step
constexpr Index kLongestStall = 25;  // rounds without a small slack
// Keeps the mean of h attainable, however saturated the activations.
constexpr double kMeanMargin = 1e-7;

// What a slack costs, in nats. Below the first there is nothing to take up. Below the second, for
// each unit, the model is consistent, and below the third its posterior is of use.
constexpr double kSmallLoss = 0.1;
constexpr double kConsistentLoss = 0.1;
constexpr double kUsableLoss = 0.5;
constexpr double kHopelessLoss = 1e6;
constexpr double kFlareFactor = 10;  // a loss that grows by this much has flared up

// Shares of the threshold: the change of an activation that is worth counting, and the change of
// the activations and the slack's cost at which they have settled.
constexpr double kCountedShare = 0.1;
constexpr double kSettledShare = 0.01;
constexpr double kMostUncounted = 1e-3;
// Linear units creep round for long after their scores have settled, so they get a multiple of the
// threshold. Starts are compared by rough fits, which must still have found their rotation.
constexpr double kTurnShare = 3;
constexpr double kCoarsestTurn = 3e-3;

// The share of the way to new activations that the statistics go. Under a sparsity target it falls
// from the first rate to the last, so that the borderline samples average out.
constexpr double kFirstTargetRate = 0.7;
constexpr double kLastTargetRate = 0.05;
constexpr double kTargetRateRounds = 60;
constexpr double kLongRate = 4;  // above 5.8, a long step and a plain one together could diverge

// A Newton step of the features that are not Gaussian may upset log p(h) by about this sd. Its size
// follows that aim, within these factors, and down to this share of a whole step.
constexpr double kBearableUpset = 0.7;
constexpr double kFastestCut = 0.3;
constexpr double kFastestGrowth = 1.5;
constexpr double kShortestNewtonStep = 0.01;

Statistics null_missing(const Problem& problem_, const Matrix& activations) {
  const Data& data = problem_.data;
  if (!data.has_missing()) return {};
  Statistics total(activations.rows(), data.features());
  for (Index feature = 0; feature < data.features(); ++feature) {
    const double mean = problem_.null_mean[feature];
    for (const int row : data.missing_rows(feature)) {
      const double share = data.share()[row];
      total.vh.col(feature) += share * mean * activations.col(row);
      total.v[feature] += share * mean;
      total.vv[feature] += share * (mean * mean + problem_.null_variance[feature]);
    }
  }
  return total;
}

class Splitter {
 public:
  Splitter(const SplittingTask& task, const Multipliers& multipliers, Model& model)
      : task_(task),
        problem_(task.objective.problem()),
        workers_(task.objective.workers()),
        features_(task.objective.visible().all),
        model_(model),
        steps_(task.objective, task.penalty, model),
        linear_(multipliers.correlation, model.linear_units()),
        gaussian_(binary()),
        ising_(binary() == 0
                   ? Quadratic(0)
                   : Marginal(model, problem_.visible, *problem_.hidden, 0, workers_).quadratic),
        multiplier_(multipliers.correlation.topLeftCorner(binary(), binary()),
                    is_relaxed() ? kRelaxedDeficit : kDeficit),
        statistics_(problem_, std::min(task.threshold * kCountedShare, kMostUncounted),
                    !steps_.reads_data(), workers_),
        borderline_(problem_.data.samples()),
        surplus_(multipliers.surplus) {
    ising_.constant = 0;
    note_sound_model();
  }

  Split run();
  Multipliers multipliers() const {
    return {linear_.excess_correlation(multiplier_.excess_correlation()), surplus_};
  }

 private:
  Machine machine() const { return {model_, task_.objective.visible(), 0}; }

  bool is_exact() const { return !problem_.sparsity && features_.non_gaussian.empty(); }
  const StateGrid& states() const { return *task_.states; }
  bool is_relaxed() const { return task_.states == nullptr; }
  Matrix slack() const { return ising_.coupling - gaussian_.coupling; }
  double slack_loss() const { return multiplier_.loss_of(slack()) + linear_.slack_loss(); }
  double consistent_loss() const { return kConsistentLoss * units(); }
  double units() const { return static_cast<double>(model_.units()); }
  double settled_turn() const { return std::min(kTurnShare * task_.threshold, kCoarsestTurn); }
  bool is_still() const {
    return !problem_.data.has_missing() && activation_change_ < task_.threshold * kSettledShare;
  }
  Index binary() const { return model_.binary_units(); }

  double expectation_rate() const;
  void find_inputs();
  void expect();
  void weigh_states();
  StepReport step_features(bool is_first);
  void step_non_gaussian_features(const AssumedMoments& assumed, StepReport& report);
  void step_hidden();
  StepReport maximize();
  void note_sound_model();
  void save();
  bool goes_on() const;
  bool wants_expectation() const;
  void judge(const StepReport& report);

  const SplittingTask& task_;
  const Problem& problem_;
  Workers& workers_;
  const FeatureSet& features_;
  Model& model_;
  // The last model whose slack was small, in case the rounds end on one where it is not. Empty
  // while that is `model_`.
  std::optional<Model> sound_;
  double sound_loss_ = kHopelessLoss;
  Index round_ = 0;
  Index expectations_ = 0;
  Index last_expectation_ = 0;
  Index last_sound_ = 0;
  // The slack's cost: after the last round, the least since it last flared up, and the last small
  // one.
  double loss_ = 0;
  double least_loss_ = kInfinity;
  double record_loss_ = kHopelessLoss;
  bool is_settled_ = false;
  bool converged_ = false;
  double caution_ = 1;  // doubles whenever the slack flares up

  GaussianSteps steps_;
  LinearHalf linear_;
  // The next four are of the binary units.
  Quadratic gaussian_;  // what the Gaussian features and linear units add to log p(h)
  Quadratic ising_;     // what stands in for that and the hidden biases
  Vector mean_;
  Vector plain_field_;  // that gives the mean with no couplings
  Multiplier multiplier_;

  DataStatistics statistics_;
  Borderline borderline_;
  bool has_seen_all_ = true;      // of the samples, at the last expectation step
  Matrix inputs_;                 // at that step, until the model moves
  double activation_change_ = 1;  // at that step, in a unit's mean
  Vector surplus_;

  Matrix non_gaussian_energy_;
  Matrix log_weights_;
  double newton_step_ = 1;
};

// Units that compete, or are held to a target, change many samples at once. Averaging the
// statistics over rounds lets the couplings keep up. Free units instead drift, a few samples at a
// time. Every other step is then a long one, and the plain step after it undoes any overshoot.
double Splitter::expectation_rate() const {
  if (problem_.sparsity)
    return std::max(kLastTargetRate,
                    kFirstTargetRate - static_cast<double>(round_) / kTargetRateRounds) /
           caution_;
  if (problem_.hidden->is_limited()) return 1 / caution_;
  const bool drifts = is_exact() && !problem_.data.has_missing() && caution_ == 1 &&
                      expectations_ > 2 && slack_loss() < consistent_loss();
  return drifts && expectations_ % 2 == 0 ? kLongRate : 1 / caution_;
}

void Splitter::find_inputs() {
  const Data& data = problem_.data;
  const bool may_skip = steps_.reads_data() && !is_settled_ && !problem_.sparsity &&
                        !problem_.hidden->is_limited() && model_.linear_units() == 0;
  const Indices rows = may_skip ? borderline_.due() : first_indices(data.samples());
  has_seen_all_ = length(rows) == data.samples();
  if (round_ == 0 && task_.inputs.size() > 0) {
    borderline_.note(rows, task_.inputs);
  } else {
    const Matrix products = steps_.reads_data()
                                ? steps_.inputs(rows)
                                : data.project(model_.weights, workers_, Precision::kSingle);
    borderline_.note(rows, shift_rows(products, model_.hidden_bias));
  }
  inputs_ = borderline_.inputs();
}

void Splitter::expect() {
  const Objective& objective = task_.objective;
  if (task_.activations != nullptr && round_ == 0) {
    statistics_.approach(*task_.activations, null_missing(problem_, *task_.activations), 1);
  } else {
    Statistics missing;
    find_inputs();
    Matrix fresh =
        targeted_activations(objective, model_, inputs_, round_, surplus_, missing).activations;
    if (is_exact() && caution_ == 1) statistics_.add_momentum(fresh);
    const double change =
        statistics_.approach(fresh, missing, round_ == 0 ? 1 : expectation_rate());
    if (round_ > 0) activation_change_ = change;
  }
  ++expectations_;
  last_expectation_ = round_;
  if (steps_.reads_data()) {
    steps_.add_data(statistics_.change());
  } else {
    statistics_.count_change();
    steps_.set_data(statistics_.seen());
  }

  mean_ = tabulate(binary(), [&](Index unit) {
    return (1 - kMeanMargin) * std::clamp(statistics_.seen().h[unit], 0.0, 1.0) +
           kMeanMargin * problem_.hidden->even_activity();
  });
  if (is_relaxed()) plain_field_ = problem_.hidden->binary().inputs_for(mean_, workers_);
  multiplier_.follow(statistics_.activations().topRows(binary()), problem_.data.share(), mean_);
  linear_.follow(statistics_.activations(), problem_.data.share(), mean_);
}

void Splitter::weigh_states() {
  if (is_relaxed()) return;
  if (round_ == 0)
    non_gaussian_energy_ =
        non_gaussian_energy(machine(), features_.non_gaussian, states(), workers_);
  log_weights_ = states().log_weights() + non_gaussian_energy_ + states().table(ising_);
}

// The Ising model absorbs what the step does to the fields and couplings of p(h). What it cannot
// absorb sets the size of the next step.
void Splitter::step_non_gaussian_features(const AssumedMoments& assumed, StepReport& report) {
  Matrix chances = log_weights_;
  normalize_log_weights(chances);
  const Vector field = visible_field(machine(), assumed.mean);
  StepReport newton = step_non_gaussian(task_.objective, task_.penalty, statistics_.seen(),
                                        states(), chances, assumed, newton_step_, model_);
  Quadratic absorbed = centered_quadratic(field - visible_field(machine(), assumed.mean),
                                          -newton.energy.coupling, assumed.mean)
                           .head(binary());
  Matrix change = states().table(absorbed) - non_gaussian_energy_;
  non_gaussian_energy_ = non_gaussian_energy(machine(), features_.non_gaussian, states(), workers_);
  change += non_gaussian_energy_;
  change.array() -= change.cwiseProduct(chances).sum();
  absorbed.constant = 0;
  ising_ += absorbed;
  log_weights_ += change;

  const double upset = std::sqrt(change.cwiseAbs2().cwiseProduct(chances).sum());
  newton_step_ = std::clamp(
      newton_step_ * std::clamp(kBearableUpset / (upset + kTiny), kFastestCut, kFastestGrowth),
      kShortestNewtonStep, 1.0);
  newton.energy = Quadratic(model_.units());
  report += newton;
}

StepReport Splitter::step_features(bool is_first) {
  const Matrix covariance = linear_.covariance(multiplier_.covariance());
  const AssumedMoments assumed{
      linear_.mean(), covariance,
      needed_anchoring(covariance) + (is_relaxed() ? kRelaxedAnchoring : 0)};
  StepReport report = steps_.step(assumed, is_first);
  linear_.note_energy(report.energy);
  gaussian_ = linear_.binary_energy();
  if (!is_first) return report;
  if (!features_.non_gaussian.empty() && binary() > 0) step_non_gaussian_features(assumed, report);

  multiplier_.note_stiffness(
      linear_.note_stiffness({caution_ * report.stiffness, covariance, assumed.anchoring}));
  return report;
}

void Splitter::step_hidden() {
  linear_.step(multiplier_.covariance());
  gaussian_ = linear_.binary_energy();
  if (binary() == 0) return;
  const Matrix gap = slack();
  const IsingTarget target{mean_, multiplier_.covariance(), gap, multiplier_.stiffness()};
  if (is_relaxed()) {
    ising_ = relaxed_ising(target, gaussian_.coupling);
    ising_.field += plain_field_;
    const Matrix before = multiplier_.covariance();
    multiplier_.step(slack());
    // Where the covariance meets its bound, the couplings are as strong as they need to be.
    Matrix held = multiplier_.stiffness().cwiseProduct(before - multiplier_.covariance()) - slack();
    held.diagonal().setZero();
    ising_ += centered_quadratic(0 * mean_, held, mean_);
    return;
  }
  const Quadratic change = adjust_ising(states(), log_weights_, target);
  ising_ += change;
  log_weights_ += states().table(change);
  multiplier_.step(slack());
}

StepReport Splitter::maximize() {
  weigh_states();
  StepReport report = step_features(true);
  step_hidden();
  const bool has_momentum = is_exact() && model_.linear_units() > 0;
  const double settled = report.nonzero * std::pow(settled_turn(), 2) / 2;
  const double small =
      has_momentum ? std::min(kSmallLoss, std::max(kLagShare * report.squared_change, settled))
                   : kSmallLoss;
  const Index steps = has_momentum ? kLinearStepsPerRound : kGaussianStepsPerRound;
  for (Index step = 1; step < steps && !features_.gaussian.empty(); ++step) {
    const double loss = slack_loss();
    if (loss < small) break;
    step_features(false);
    // Many weights have entered, so the stiffness is out of date.
    if (slack_loss() > kFlareFactor * loss + consistent_loss()) break;
    step_hidden();
  }
  return report;
}

// Newton steps change the model in place, so with them it is copied at once.
void Splitter::note_sound_model() {
  sound_ = features_.non_gaussian.empty() ? std::nullopt : std::optional(model_);
}

// Brings the model up to date, and keeps it if its slack is the smallest yet, or small.
void Splitter::save() {
  const bool is_sound = loss_ < std::max(sound_loss_, consistent_loss());
  if (!is_sound && !sound_) {
    steps_.save(model_);
    sound_ = model_;
  }
  steps_.keep(linear_.mean());
  if (!steps_.reads_data()) steps_.save(model_);
  linear_.save(model_);
  model_.hidden_bias.head(binary()) = ising_.field - gaussian_.field + times(slack(), mean_);
  if (!is_sound) return;
  note_sound_model();
  sound_loss_ = loss_;
}

// After the last round, the slack is still worth taking up.
bool Splitter::goes_on() const {
  if (converged_ || !(loss_ < kHopelessLoss * kHopelessLoss) ||
      round_ > last_sound_ + kLongestStall)
    return false;
  return round_ < task_.most_rounds || (!features_.gaussian.empty() && loss_ >= kSmallLoss &&
                                        round_ < task_.most_rounds + kLongestWait);
}

// The posterior ignores the slack, so it waits while that is large. Saturated activations often
// stay as they are, and need no pass over the data until the weights have settled.
bool Splitter::wants_expectation() const {
  if (round_ >= task_.most_rounds) return false;
  return (loss_ < kUsableLoss * units() && (is_settled_ || !is_still())) ||
         round_ >= last_expectation_ + kLongestWait;
}

void Splitter::judge(const StepReport& report) {
  loss_ = slack_loss();
  if (loss_ < std::max(record_loss_, consistent_loss())) {
    record_loss_ = loss_;
    last_sound_ = round_;
  }
  // New activations explain a flare, if the features can follow them exactly.
  if (last_expectation_ == round_ && is_exact()) least_loss_ = loss_;
  if (loss_ > kFlareFactor * least_loss_ + units()) {
    caution_ *= 2;
    least_loss_ = loss_;
  }
  least_loss_ = std::min(least_loss_, loss_);
  is_settled_ = round_ > 0 && report.largest_change < task_.threshold / 2 &&
                loss_ < task_.threshold * kSettledShare;
  // Among so many weights a few keep moving, so it is their root mean square that counts.
  const auto mean_square = [&](double total) { return total / (report.nonzero + 1); };
  if (is_relaxed()) {
    // Under a target, the objective goes on falling for as long as the rate does.
    const bool has_annealed = !problem_.sparsity || round_ + 1 >= kRoughIterations;
    is_settled_ = round_ > 1 && has_annealed &&
                  std::sqrt(mean_square(report.squared_change)) < task_.threshold &&
                  loss_ < task_.threshold * units();
  } else if (model_.linear_units() > 0 && round_ > 1) {
    // The slack counts as a change.
    const double change = std::sqrt(mean_square(std::max(report.squared_change, 2 * loss_)));
    is_settled_ = is_settled_ || change < settled_turn();
  }
  converged_ = is_settled_ && last_expectation_ == round_ && has_seen_all_;
}

Split Splitter::run() {
  for (; goes_on(); ++round_) {
    if (wants_expectation()) {
      if (round_ > 0) save();
      expect();
      // Settled weights have nothing to answer.
      converged_ = is_settled_ && is_still() && is_exact() && model_.linear_units() == 0;
      if (converged_) break;
    }
    inputs_ = Matrix();
    judge(maximize());
  }
  if (round_ > 0 && inputs_.size() == 0) save();
  steps_.save(model_);
  if (sound_) {
    model_ = std::move(*sound_);
    inputs_ = Matrix();
  }
  if (problem_.sparsity) {
    Statistics unused;
    const Matrix inputs =
        task_.objective.posterior().observed_inputs(model_, workers_, Precision::kSingle);
    model_.hidden_bias.head(binary()) +=
        targeted_activations(task_.objective, model_, inputs, round_, surplus_, unused).shift;
  }
  if (!is_relaxed()) task_.objective.calibrate(model_, states());
  return {{converged_, expectations_}, statistics_.activations(), sound_loss_, inputs_};
}

}  // namespace

bool Split::is_consistent() const {
  return slack_loss < kConsistentLoss * static_cast<double>(activations.rows());
}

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
