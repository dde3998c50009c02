#include "core/solvers/admm/admm.h"

#include "core/model/marginal.h"
#include "core/solvers/admm/activity_step.h"
#include "core/solvers/admm/dual_step.h"
#include "core/solvers/admm/e_step.h"
#include "core/solvers/admm/ising_step.h"
#include "core/solvers/admm/lasso_step.h"
#include "core/solvers/admm/linear_units.h"
#include "core/solvers/admm/stopping.h"

namespace rbmnet::admm {
namespace {

// How negative the eigenvalues of the dual variable's correlations may be. An exact solution can
// have a singular covariance, and a mean-field solution an indefinite one.
constexpr double kExactDeficit = 0.01;
constexpr double kMeanFieldDeficit = 0.3;
// An indefinite S leaves the lasso unbounded, so mean field always takes this much proximal term.
constexpr double kMeanFieldProximal = 1.5;
// Many linear units are nearly collinear. K then understates how far a change in S moves G, and the
// dual step oscillates. So the lasso gets a proximal term once the smallest eigenvalue of the
// units' correlations is below this number times the count of linear units.
constexpr double kMarginPerLinearUnit = 1e-3;
// Keeps the mean of h attainable by an Ising model, however saturated the activations.
constexpr double kMeanMargin = 1e-7;

struct State {
  State(const Task& task, const Memory& memory, const Model& model)
      : features(task.objective, task.penalty, model),
        data(task, !features.reads_data()),
        linear(memory.dual_excess, model.linear_units()),
        induced(model.binary_units()),
        ising(induced),
        dual(memory.dual_excess.topLeftCorner(model.binary_units(), model.binary_units()),
             task.states ? kExactDeficit : kMeanFieldDeficit),
        multipliers(memory.multipliers) {
    const Problem& problem = task.problem();
    if (model.binary_units() == 0) return;
    ising =
        Marginal(model, problem.visible, *problem.hidden, 0, task.objective.workers()).quadratic;
    ising.constant = 0;
  }

  Matrix residual() const { return ising.coupling - induced.coupling; }
  double residual_cost() const { return dual.cost_of(residual()) + linear.residual_cost(); }

  Lassos features;      // u and sigma
  DataStatistics data;  // r and s
  LinearUnits linear;   // J, S and K for the pairs that have a linear unit
  // The rest are of the binary units.
  Vector mean;         // m
  Vector mean_input;   // for mean field: the inputs that give that mean with no couplings
  Quadratic induced;   // G, and the field that comes with it
  Quadratic ising;     // J and a
  DualVariable dual;   // S and K
  Vector multipliers;  // y, of a sparsity target
};

Matrix hidden_inputs(const Task& task, const State& state, const Model& model) {
  if (state.features.reads_data()) return shift_rows(state.features.inputs(), model.hidden_bias);
  return task.objective.posterior().observed_inputs(model, task.objective.workers(),
                                                    Precision::kSingle);
}

// Hands the statistics of an E-step to the other updates.
void take_statistics(const Task& task, State& state) {
  const HiddenLayer& binary = task.problem().hidden->binary();
  const Vector& share = task.problem().data.share();
  if (state.features.reads_data()) {
    state.features.add_data(state.data.change());
  } else {
    state.features.set_data(state.data.statistics());
  }
  state.mean = tabulate(task.problem().hidden->binary_units(), [&](Index unit) {
    return (1 - kMeanMargin) * std::clamp(state.data.statistics().h[unit], 0.0, 1.0) +
           kMeanMargin * binary.even_activity();
  });
  if (!task.states) state.mean_input = binary.inputs_for(state.mean, task.objective.workers());
  state.dual.follow(state.data.activations().topRows(state.mean.size()), share, state.mean);
  state.linear.follow(state.data.activations(), share, state.mean);
}

// Moves the statistics towards those of the model's posterior, by the share 1 / `damping`. Returns
// the largest mean change that this asks of a unit's activations.
double e_step(const Task& task, const Model& model, Matrix inputs, double damping, State& state) {
  const Objective& objective = task.objective;
  Statistics missing;
  const auto posterior_means = [&] {
    return objective.posterior().expect(model, inputs, {}, &missing, objective.workers()).means;
  };
  Matrix fresh;
  if (task.problem().sparsity) {
    const ActivityStep step(objective, model, inputs, state.multipliers);
    inputs.topRows(step.shift().size()) =
        shift_rows(inputs.topRows(step.shift().size()), step.shift());
    fresh = posterior_means();
    step.apply(state.multipliers, fresh);
  } else {
    fresh = posterior_means();
    if (damping == 1) state.data.add_momentum(fresh);
  }
  const double change = state.data.approach(fresh, missing, 1 / damping);
  take_statistics(task, state);
  return change;
}

// The first step of a round also measures the change in the weights, and estimates K anew.
LassoReport lasso_step(const Task& task, bool is_first, double damping, State& state) {
  const Matrix covariance = state.linear.covariance(state.dual.covariance());
  const double margin = std::max(
      kDefiniteMargin, kMarginPerLinearUnit * static_cast<double>(task.problem().hidden->linear));
  const double proximal =
      proximal_weight(covariance, margin) + (task.states ? 0 : kMeanFieldProximal);
  LassoReport report = state.features.step(covariance, state.linear.mean(), proximal, is_first);
  state.linear.set_induced(report.induced);
  state.induced = state.linear.binary_energy();
  if (is_first) {
    state.dual.set_sensitivity(state.linear.take_sensitivity(
        Sensitivity(damping * report.overlaps, covariance, proximal)));
  }
  return report;
}

void linear_step(State& state) {
  state.linear.step(state.dual.covariance());
  state.induced = state.linear.binary_energy();
}

void ising_step(const Task& task, State& state) {
  const IsingTarget target{state.mean, state.dual.covariance(), state.dual.sensitivity().own(),
                           state.induced.coupling};
  if (task.states) {
    state.ising = exact_ising(*task.states, target, state.ising);
  } else {
    state.ising = mean_field_ising(target);
    state.ising.field += state.mean_input;
  }
}

void dual_step(const Task& task, State& state) {
  const Matrix unmet = state.dual.step(state.residual());
  // Where S is held at its bound, G is as strong as it needs to be, and J adopts it.
  if (!task.states) state.ising += centered_quadratic(0 * state.mean, -unmet, state.mean);
}

// A few iterations of ADMM, until the primal residual is small. Returns the first one's report.
LassoReport m_step(const Task& task, const Progress& progress, State& state) {
  const auto update_hidden_side = [&] {
    linear_step(state);
    if (state.mean.size() == 0) return;
    ising_step(task, state);
    dual_step(task, state);
  };
  LassoReport report = lasso_step(task, true, progress.damping(), state);
  update_hidden_side();
  for (Index done = 1; progress.wants_iteration(done, state.residual_cost(), report); ++done) {
    const double before = state.residual_cost();
    lasso_step(task, false, progress.damping(), state);
    // So many weights have entered that K is out of date.
    if (progress.has_jumped(before, state.residual_cost())) break;
    update_hidden_side();
  }
  return report;
}

// The model that the state stands for, and the last one whose primal residual was small, in case
// the rounds end on one where it is not.
class Iterates {
 public:
  explicit Iterates(Model& model) : model_(model) {}

  void update(const Progress& progress, State& state) {
    const bool is_feasible = progress.residual_cost() < std::max(cost_, progress.feasible_cost());
    if (!is_feasible && !feasible_) {
      state.features.write(model_);
      feasible_ = model_;
    }
    state.features.accept(state.linear.mean());
    // Lassos that read the data themselves write the weights only once, at the end.
    if (!state.features.reads_data()) state.features.write(model_);
    state.linear.write(model_);
    model_.hidden_bias.head(state.mean.size()) =
        state.ising.field - state.induced.field + times(state.residual(), state.mean);
    if (!is_feasible) return;
    feasible_.reset();
    cost_ = progress.residual_cost();
  }

  // Leaves the last feasible model. Returns whether that is the newest.
  bool finish(State& state) {
    state.features.write(model_);
    if (feasible_) model_ = std::move(*feasible_);
    return !feasible_;
  }

  double residual_cost() const { return cost_; }

 private:
  Model& model_;
  std::optional<Model> feasible_;  // empty while that is `model_`
  double cost_ = kHopelessCost;    // of its residual
};

}  // namespace

Result run(const Task& task, Index most_rounds, Memory& memory, Model& model, double damping) {
  const Objective& objective = task.objective;
  State state(task, memory, model);
  Progress progress(task, most_rounds, damping);
  Iterates iterates(model);
  Matrix inputs = task.inputs;  // empty once the weights have moved

  while (progress.goes_on()) {
    if (progress.round() == 0 && task.has_activations()) {
      state.data.approach(task.activations, objective.imputed(task.activations, model), 1);
      take_statistics(task, state);
      progress.note_e_step(1);
    } else if (progress.wants_e_step()) {
      if (progress.round() > 0) iterates.update(progress, state);
      if (inputs.size() == 0) inputs = hidden_inputs(task, state, model);
      // The first E-step has no statistics to move from, so it goes the whole way.
      const double own_damping = progress.round() > 0 ? progress.damping() : 1;
      progress.note_e_step(e_step(task, model, inputs, own_damping, state));
      if (progress.outcome().converged) break;
    }
    inputs = Matrix();
    const LassoReport report = m_step(task, progress, state);
    progress.note_m_step(report, state.residual_cost());
  }
  if (progress.round() > 0 && inputs.size() == 0) iterates.update(progress, state);
  if (!iterates.finish(state)) inputs = Matrix();

  if (task.problem().sparsity && progress.round() > 0) {
    const Matrix last =
        objective.posterior().observed_inputs(model, objective.workers(), Precision::kSingle);
    model.hidden_bias.head(state.mean.size()) +=
        ActivityStep(objective, model, last, state.multipliers).shift();
  }
  if (task.states) objective.calibrate(model, *task.states);
  memory.dual_excess = state.linear.excess_correlation(state.dual.excess_correlation());
  memory.multipliers = state.multipliers;
  if (!memory.dual_excess.allFinite() || !memory.multipliers.allFinite()) {
    memory.dual_excess.setZero();
    memory.multipliers.setZero();
  }
  return {progress.outcome(), state.data.activations(), iterates.residual_cost(), inputs};
}

}  // namespace rbmnet::admm
