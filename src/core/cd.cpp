#include "core/cd.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "core/cd/ascent.h"

namespace rbmnet {
namespace cd {
namespace {

// Stable for the uncentred gradient while about half of the units are on.
double plain_rate(const Problem& problem) {
  const double curvature =
      problem.null_variance.size() > 0 ? std::max(problem.null_variance.maxCoeff(), 0.25) : 1;
  const auto units = static_cast<double>(problem.hidden.units);
  return 1 / (curvature * (1 + units / 4) + (1 + problem.null_mean.squaredNorm()) / 16);
}

Index choose_batch_size(const Problem& problem, const CdSettings& settings) {
  if (settings.batch_size > 0) return settings.batch_size;
  const Index rows = static_cast<Index>(128);
  return problem.data.samples() <= 2 * rows ? 2 * rows : rows;
}

CdSettings complete(CdSettings settings, const Problem& problem,
                    const std::vector<Batch>& batches) {
  if (std::isnan(settings.momentum)) settings.momentum = 0.5;
  if (!std::isnan(settings.learning_rate)) return settings;
  double heaviest = 0;
  for (const Batch& batch : batches) heaviest = std::max(heaviest, batch.weights.sum());
  const double rate = settings.proximal ? 0.5 : plain_rate(problem);
  settings.learning_rate = rate * (1 - settings.momentum) / heaviest;
  return settings;
}

class CdSolver final : public Solver {
 public:
  CdSolver(const Problem& problem, const CdSettings& settings, Random random, Workers& workers)
      : problem_(problem),
        workers_(workers),
        random_(random),
        anneals_(std::isnan(settings.learning_rate)),
        batches_(deal_batches(problem.data, choose_batch_size(problem, settings), random_.split())),
        settings_(complete(settings, problem, batches_)),
        round_epochs_(std::max<Index>(2, (20 - 1) / length(batches_) + 1)),
        chain_(problem, batches_, parameters_, settings.proximal, workers),
        ascent_(problem, batches_, settings_, 0.5 * round_steps(), parameters_),
        activity_(problem, batches_, workers),
        sparsity_(problem.sparsity, problem.hidden.units) {}

  Outcome solve(const Penalty& penalty, Model& model) override {
    ascent_.load(penalty, model);
    activity_.forget();
    particles_.assign(settings_.persistent ? batches_.size() : 0, Matrix());
    const Outcome outcome = settings_.epochs > 0 ? run_fixed() : run_to_rest();
    check_finite(parameters_.weights.all().allFinite() && parameters_.hidden_bias.allFinite() &&
                 parameters_.visible_bias.allFinite() && parameters_.variance.allFinite());
    ascent_.save(penalty, model);
    return outcome;
  }

 private:
  double round_steps() const { return static_cast<double>(round_epochs_ * length(batches_)); }

  static void check_finite(bool is_finite) {
    if (is_finite) return;
    throw std::runtime_error(
        "Contrastive divergence diverged. Lower `learning.rate` or `momentum` in rbmnet.control(), "
        "or leave them NULL to have them chosen.");
  }

  Matrix checked(Matrix inputs) const {
    check_finite((inputs.array().abs() < 1e12).all());
    return inputs;
  }

  void update(const Batch& batch, double cooling) {
    const HiddenLayer& hidden = problem_.hidden;
    const Matrix data_inputs = checked(chain_.begin(batch));
    Matrix data_means = hidden.marginals(data_inputs, workers_).means;
    const Matrix data_states = hidden.sample(data_inputs, random_.split(), workers_);
    activity_.observe(batch, data_means);

    const bool resumes = settings_.persistent && particles_[batch.id].size() > 0;
    Matrix inputs =
        checked(chain_.advance(resumes ? particles_[batch.id] : data_states, random_.split()));
    for (Index step = 1; step < settings_.steps; ++step) {
      const Matrix states = hidden.sample(inputs, random_.split(), workers_);
      inputs = checked(chain_.advance(states, random_.split()));
    }
    if (settings_.persistent) {
      particles_[batch.id] = hidden.sample(inputs, random_.split(), workers_);
    }

    Vector bias_gradient = Vector::Zero(hidden.units);
    if (problem_.sparsity.is_on()) {
      const Vector leverage = ascent_.bias_leverage(activity_);
      sparsity_.follow(activity_, leverage + ascent_.weight_leverage(activity_));
      data_means -= hidden.jacobian_product(data_inputs,
                                            sparsity_.slope().replicate(1, batch.size()), workers_);
      bias_gradient = -sparsity_.move(activity_, leverage).cwiseProduct(activity_.response());
    }
    ascent_.step(chain_, batch, activity_, data_means, hidden.marginals(inputs, workers_).means,
                 bias_gradient, cooling);
    if (problem_.data.has_missing()) chain_.impute(data_states, random_.split());
  }

  // With `cools`, the learning rate falls evenly to zero.
  void run_epochs(Index epochs, bool cools) {
    Indices order(batches_.size());
    std::iota(order.begin(), order.end(), 0);
    const double steps = static_cast<double>(epochs) * static_cast<double>(order.size());
    double left = steps;
    for (Index epoch = 0; epoch < epochs; ++epoch) {
      shuffle(order, random_);
      for (const Index id : order) update(batches_[id], cools ? left-- / steps : 1);
    }
  }

  Outcome run_fixed() {
    const Index cooled = anneals_ ? (settings_.epochs + 1) / 2 : 0;
    run_epochs(settings_.epochs - cooled, false);
    run_epochs(cooled, true);
    return {true, settings_.epochs};
  }

  Outcome run_to_rest() {
    const Index units = problem_.hidden.units;
    const Index cooled = std::min<Index>(2 * round_epochs_, settings_.most_epochs / 2);
    Outcome outcome;
    Eigen::MatrixXf last_move;
    while (!outcome.converged && outcome.passes + cooled < settings_.most_epochs) {
      const Index epochs = std::min(round_epochs_, settings_.most_epochs - cooled - outcome.passes);
      Eigen::MatrixXf move = -parameters_.weights.all().topRows(units);
      run_epochs(epochs, false);
      outcome.passes += epochs;
      if (epochs < round_epochs_) break;
      move += parameters_.weights.all().topRows(units);
      const Eigen::VectorXf unit_scale = activity_.spread().cwiseSqrt().cast<float>();
      const Eigen::VectorXf feature_scale = ascent_.curvature().sqrt();
      move = unit_scale.asDiagonal() * move * feature_scale.asDiagonal();
      const Eigen::VectorXf unit_rate =
          ascent_.unit_steps(activity_).cwiseProduct(activity_.spread()).cast<float>();
      const Eigen::VectorXf feature_rate = ascent_.feature_steps() * ascent_.curvature();
      const double violation = move.size() == 0 ? 0
                                                : (unit_rate.cwiseInverse().asDiagonal() * move *
                                                   feature_rate.cwiseInverse().asDiagonal())
                                                          .cwiseAbs()
                                                          .maxCoeff() *
                                                      (1 - settings_.momentum) / round_steps();
      if (last_move.size() > 0) {
        const double cosine =
            move.cwiseProduct(last_move).sum() / (move.norm() * last_move.norm() + 1e-30);
        outcome.converged = violation <= settings_.threshold || cosine <= 0;
      }
      last_move = std::move(move);
    }
    run_epochs(cooled, true);
    outcome.passes += cooled;
    return outcome;
  }

  const Problem& problem_;
  Workers& workers_;
  Random random_;
  bool anneals_;
  std::vector<Batch> batches_;
  CdSettings settings_;
  Index round_epochs_;
  Parameters parameters_;
  Chain chain_;
  Ascent ascent_;
  Activity activity_;
  SparsitySlope sparsity_;
  std::vector<Matrix> particles_;  // the persistent chains' hidden states, one for each row
};

}  // namespace
}  // namespace cd

std::unique_ptr<Solver> make_cd_solver(const Problem& problem, const CdSettings& settings,
                                       Random random, Workers& workers) {
  return std::make_unique<cd::CdSolver>(problem, settings, random, workers);
}

}  // namespace rbmnet
