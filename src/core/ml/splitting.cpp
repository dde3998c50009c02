#include "core/ml/splitting.h"

#include <cmath>
#include <numeric>
#include <optional>

#include "core/gibbs.h"
#include "core/ml/activity.h"
#include "core/ml/feature_steps.h"
#include "core/ml/ising.h"
#include "core/visible/binomial.h"
#include "core/visible/gaussian.h"
#include "core/knob.h"

namespace rbmnet {
namespace {

constexpr Index kGaussianChains = 1024;
constexpr Index kBinomialChains = 256;
constexpr double kMeanMargin = 1e-7;

Matrix covariance_of(const Matrix& codes, const Vector& share) {
  const Vector mean = times(codes, share);
  return times_t(codes * share.asDiagonal(), codes) - times_t(mean, mean);
}

class Splitter {
 public:
  Splitter(const SplittingTask& task, const Matrix& excess, Model& model)
      : task_(task),
        problem_(task.objective.problem()),
        workers_(task.objective.workers()),
        features_(task.objective.visible().all),
        model_(model),
        random_(task.random),
        steps_(task.objective, task.penalty, model),
        gaussian_(gaussian_energy(machine(), features_.gaussian, workers_)),
        ising_(gaussian_),
        covariance_(excess),
        data_covariance_(Matrix::Zero(model.units(), model.units())),
        activity_(problem_) {
    ising_.field += model.hidden_bias;
    ising_.constant = 0;
  }

  Split run();
  Matrix excess() const { return covariance_ - data_covariance_; }

 private:
  Machine machine() const { return {model_, task_.objective.visible(), 0}; }
  bool is_sampled() const { return task_.states == nullptr; }
  const StateGrid& states() const { return is_sampled() ? *sample_ : *task_.states; }
  Matrix slack() const { return ising_.coupling - gaussian_.coupling; }
  double inertia() const { return knob("D0", 1) * (1 + static_cast<double>(round_) / knob("DT", 5)); }

  void expect();
  void advance_chains();
  void weigh_states();
  StepReport step_features(bool is_first);
  void step_binomial_features(StepReport& report);
  void step_hidden(bool is_first);
  void keep_covariance_definite();

  const SplittingTask& task_;
  const Problem& problem_;
  Workers& workers_;
  const FeatureSet& features_;
  Model& model_;
  Random random_;
  Index round_ = 0;

  GaussianSteps steps_;
  Quadratic gaussian_;  // what the Gaussian features add to log p(h)
  Quadratic ising_;     // what stands in for that and the hidden biases
  Vector mean_;
  Matrix covariance_;
  Matrix stiffness_;

  Statistics seen_;
  Matrix codes_;
  Matrix data_covariance_;
  ActivityControl activity_;

  Matrix chains_;
  std::optional<StateGrid> sample_;
  Matrix binomial_energy_;
  Matrix log_weights_;
  double binomial_step_ = 1;
};

void Splitter::expect() {
  const Objective& objective = task_.objective;
  if (task_.codes != nullptr && round_ == 0) {
    codes_ = *task_.codes;
    seen_ = objective.statistics_of(codes_);
  } else {
    const Matrix inputs = objective.posterior().observed_inputs(model_, workers_);
    seen_ = {};
    codes_ = activity_.codes(objective, model_, inputs, mean_, round_, seen_);
    objective.add_observed(codes_, seen_);
  }
  steps_.set_data(seen_);

  const HiddenLayer& hidden = problem_.hidden;
  const double even = static_cast<double>(hidden.least + hidden.most) / static_cast<double>(2 * hidden.units);
  mean_ = (1 - kMeanMargin) * seen_.h.array().max(0.0).min(1.0) + kMeanMargin * even;
  covariance_ -= data_covariance_;
  data_covariance_ = covariance_of(codes_, problem_.data.share());
  covariance_ += data_covariance_;
  covariance_.diagonal() = mean_.array() * (1 - mean_.array());
  keep_covariance_definite();
}

void Splitter::keep_covariance_definite() {
  const Vector variance = covariance_.diagonal();
  for (int attempt = 0; attempt < 100; ++attempt) {
    covariance_.diagonal() = 1.001 * variance;
    if (is_positive_definite(covariance_)) break;
    covariance_ *= attempt < 10 ? 0.98 : 0.8;
  }
  covariance_.diagonal() = variance;
}

// The chains begin at the samples' own states, so that they cover the modes that the data has.
void Splitter::advance_chains() {
  const HiddenLayer& hidden = problem_.hidden;
  const bool is_new = chains_.size() == 0;
  if (is_new) {
    const Index count = features_.binomial.empty() ? kGaussianChains : kBinomialChains;
    const Eigen::ArrayXXd on = spread_samples(codes_, problem_.data.share(), count).array().max(1e-4).min(1 - 1e-4);
    chains_ = hidden.sample((on / (1 - on)).log(), random_.split(), workers_);
  }
  const HiddenEnergy energy(machine(), ising_);
  const Vector no_base = Vector::Zero(hidden.units);
  const Indices all_units = first_indices(hidden.units);
  const Random streams = random_.split();
  workers_.for_ranges(chains_.cols(), 16, [&](Range part) {
    for (Index at = part.begin; at < part.end(); ++at) {
      Random random = streams.stream(at);
      GibbsChain chain(energy, hidden, chains_.col(at));
      for (int sweep = 0; sweep < (is_new ? 3 : 1) * knob("GS", 1); ++sweep) chain.sweep(1, no_base, all_units, random);
      chains_.col(at) = chain.state();
    }
  });
  sample_ = StateGrid::listing(chains_);
}

void Splitter::weigh_states() {
  if (is_sampled()) advance_chains();
  if (is_sampled() || binomial_energy_.size() == 0) {
    binomial_energy_ = binomial_energy(machine(), features_.binomial, states(), workers_);
  }
  log_weights_ = states().log_allowed();
  if (!is_sampled()) log_weights_ += binomial_energy_ + states().table(ising_);
}

// The Ising model absorbs what the step does to p(h): the couplings as predicted, the fields as
// measured on the states. What it cannot absorb sets the size of the next step.
void Splitter::step_binomial_features(StepReport& report) {
  Matrix chances = log_weights_;
  normalize_log_weights(chances);
  StepReport binomial = step_binomial(task_.objective, task_.penalty, seen_, states(), chances,
                                      mean_, covariance_, binomial_step_, model_);
  Matrix change = -binomial_energy_;
  binomial_energy_ = binomial_energy(machine(), features_.binomial, states(), workers_);
  Quadratic absorbed(model_.units());
  absorbed.coupling = -binomial.energy.coupling;
  change += binomial_energy_ + states().table(absorbed);
  change.array() -= change.cwiseProduct(chances).sum();
  Matrix covariance = states().moments(chances).covariance();
  covariance.diagonal().array() += 1e-6;
  absorbed.field = -solve_symmetric(covariance, states().first_moment(change.cwiseProduct(chances)));
  change += states().table(absorbed.field);
  change.array() -= change.cwiseProduct(chances).sum();
  ising_ += absorbed;
  if (!is_sampled()) log_weights_ += change;

  const double upset = std::sqrt(change.cwiseAbs2().cwiseProduct(chances).sum());
  binomial_step_ = std::clamp(binomial_step_ * std::clamp(knob("UP", 0.7) / (upset + 1e-9), 0.3, 1.5), 0.01, 1.0);
  if (knob("V", 0) > 2) fprintf(stderr, "      upset %g step %g\n", upset, binomial_step_);
  binomial.energy = Quadratic(model_.units());
  report += binomial;
}

StepReport Splitter::step_features(bool is_first) {
  StepReport report = steps_.step(mean_, covariance_, knob("SW", 2), is_first, model_);
  gaussian_ = report.energy;
  if (!is_first) return report;
  if (!features_.binomial.empty()) step_binomial_features(report);
  Matrix regular = covariance_;
  regular.diagonal() *= knob("REG", 1.1);
  const Vector precision = solve_symmetric(regular, Matrix::Identity(model_.units(), model_.units())).diagonal();
  stiffness_ = report.stiffness * precision.asDiagonal();
  stiffness_ = (knob("KA", 1.2) * (stiffness_ + stiffness_.transpose())).array().eval() + (is_sampled() ? knob("KF", 10) * inertia() : 1e-3);
  return report;
}

void Splitter::step_hidden(bool is_first) {
  if (!is_sampled() || is_first) {
    const IsingEffort effort = is_sampled() ? IsingEffort{1, 0, inertia()}
                                            : IsingEffort{round_ == 0 && is_first ? 20 : int(knob("NS", 2)), task_.threshold / 10, 0};
    Matrix chances = log_weights_;
    const Quadratic change = adjust_ising(states(), chances, {mean_, covariance_, slack(), stiffness_}, effort);
    ising_ += change;
    log_weights_ += states().table(change);
  }
  covariance_ -= slack().cwiseQuotient(stiffness_);
  keep_covariance_definite();
}

Split Splitter::run() {
  Outcome outcome;
  const Index inner = features_.gaussian.empty() ? 1 : Index(knob("IN", 3));
  for (; round_ < task_.most_rounds && !outcome.converged; ++round_) {
    expect();
    ++outcome.passes;
    weigh_states();
    const StepReport report = step_features(true);
    step_hidden(true);
    for (Index more = 1; more < inner; ++more) {
      step_features(false);
      step_hidden(false);
    }
    const Matrix gap = slack();
    model_.hidden_bias = ising_.field - gaussian_.field + times(gap, mean_);

    const Vector unit_sd = covariance_.diagonal().cwiseSqrt();
    const Matrix scaled_gap = unit_sd.asDiagonal() * gap * unit_sd.asDiagonal();
    const double weights = static_cast<double>((model_.weights.array() != 0).count()) + 1;
    const double typical_change = std::sqrt(report.squared_change / weights);
    const double gap_loss = scaled_gap.squaredNorm() / 4;
    if (is_sampled()) {
      outcome.converged = round_ >= 4 && typical_change < task_.threshold && gap_loss < 10 * task_.threshold * model_.units();
    } else {
      outcome.converged = round_ > 0 && std::max(report.largest_change, scaled_gap.cwiseAbs().maxCoeff()) < knob("TF", 0.5) * task_.threshold;
    }
    if (knob("V", 0) > 1) fprintf(stderr, "    round %ld change %.2e rms %.2e gap %.2e loss %.2e J %.2f mean %.3f-%.3f\n", round_, report.largest_change, typical_change, scaled_gap.cwiseAbs().maxCoeff(), gap_loss, ising_.coupling.cwiseAbs().maxCoeff(), mean_.minCoeff(), mean_.maxCoeff());
  }
  return {outcome, codes_};
}

}  // namespace

Split split(const SplittingTask& task, Matrix& excess, Model& model) {
  Splitter splitter(task, excess, model);
  Split result = splitter.run();
  excess = splitter.excess();
  return result;
}

}  // namespace rbmnet
