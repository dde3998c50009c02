#include "core/solvers/newton/partition_model.h"

#include <cmath>

#include "core/kernels/grams.h"
#include "core/model/marginal.h"

namespace rbmnet {
namespace {

// A state whose share of the features' curvature is this small, in any one direction, is sampled.
constexpr double kTypicalLeverage = 1.0 / 64;
// An unlikely state may rise freely to a barrier, the probability of this many samples. Below this
// share of the barrier, it is left out of the curvature.
constexpr double kBarrierCount = 0.3;
constexpr double kNegligibleShare = 1e-2;
constexpr int kMostExpansions = 20;

double inner_product(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); }

}  // namespace

PartitionModel::PartitionModel(const Objective& objective, const StateGrid& states,
                               const Model& origin, const std::vector<Matrix>& energies,
                               const std::vector<Matrix>& assumed)
    : states_(states),
      terms_(objective.problem()),
      barrier_(kBarrierCount / std::max(objective.problem().data.total_weight(),
                                        static_cast<double>(states.size()))) {
  const Problem& problem = objective.problem();
  Vector means = Vector::Zero(terms_.size());
  for (Index at = 0; at < length(energies); ++at) {
    const Quadratic rest =
        quadratic_energy(origin, problem.at_node(origin, at), objective.workers());
    // A rare feature's cumulant is close to its mean.
    Matrix rate = energy_change(energies[at], states.table(rest) + states.log_weights())
                      .cwiseMin(static_cast<double>(origin.features()));
    const Matrix log_probabilities = assumed[at].array() - log_sum_exp(assumed[at]);
    const Vector own = terms_.sums(states, rate, exponential(log_probabilities));
    means += problem.offsets.weights[at] * own;
    nodes_.push_back({problem.offsets.weights[at],
                      std::move(rate),
                      log_probabilities,
                      own,
                      {},
                      log_probabilities});
  }
  for (const bool is_rare : {false, true}) {
    if (terms_.has(is_rare)) regressions_[is_rare ? 1 : 0] = terms_.regression(is_rare, means);
  }
  measure(0 * means, energies);
  expand();
}

std::vector<Matrix> PartitionModel::aims() const {
  std::vector<Matrix> tables;
  for (const Node& node : nodes_) tables.push_back(node.aims);
  return tables;
}

double PartitionModel::shift() const {
  return sum_of(length(nodes_), [&](Index at) {
    const Node& node = nodes_[at];
    return node.share *
           inner_product(exponential(node.aims), energy_change(node.aims, node.log_probabilities));
  });
}

// Systematic sampling in proportion to probability times leverage, so the largest are always taken.
std::vector<WeightedStates> PartitionModel::typical_states() const {
  const bool is_rare = terms_.has(true);
  const Vector form = terms_.gather(is_rare, regression(is_rare));
  std::vector<WeightedStates> typical;
  double passed = 0.5;
  for (const Node& node : nodes_) {
    const Matrix probabilities = node.share * exponential(node.log_probabilities);
    const Matrix leverage = terms_.table(states_, node.rate, form);
    Indices taken;
    std::vector<double> weights;
    for (Index state = 0; state < states_.size(); ++state) {
      const double odds =
          std::clamp(probabilities(state) * leverage(state) / kTypicalLeverage, 0.0, 1.0);
      passed += odds;
      if (passed < 1) continue;
      passed -= 1;
      taken.push_back(state);
      weights.push_back(probabilities(state) / odds);
    }
    const Matrix xs = terms_.extended(states_, taken);
    Table<float> products(xs.cols(), triangle_size(xs.rows()));
    for (Index a = 0; a < xs.rows(); ++a) {
      for (Index b = 0; b <= a; ++b) {
        for (Index at = 0; at < xs.cols(); ++at)
          products(at, triangle_place(a, b)) =
              static_cast<float>(weights[at] * xs(a, at) * xs(b, at));
      }
    }
    typical.push_back({xs.cast<float>(), std::move(products)});
  }
  return typical;
}

void PartitionModel::set_inverse_hessian(const Matrix& inverse_hessian) {
  whitener_ =
      solve_cholesky_factor(inverse_hessian, Matrix::Identity(terms_.size(), terms_.size()));
  root_ = times(inverse_hessian, whitener_);
}

// log p(h) after a step. It is not normalised, but its mean under the assumed p(h) is unchanged.
Matrix PartitionModel::moved_log_probabilities(const Node& node, const Vector& terms) const {
  Matrix table = terms_.table(states_, node.rate, terms);
  table.array() += node.log_probabilities.array() + node.remainder.array() - node.means.dot(terms);
  return table;
}

// Psi(t), with the remainder.
double PartitionModel::cost(const Vector& terms) const {
  return sum_of(length(nodes_), [&](Index at) {
    return nodes_[at].share * log_sum_exp(moved_log_probabilities(nodes_[at], terms));
  });
}

void PartitionModel::expand() {
  curvature_ = Matrix::Zero(terms_.size(), terms_.size());
  for (Node& node : nodes_) {
    node.levels = node.aims;
    const Matrix probabilities = exponential(node.levels);
    node.center = terms_.sums(states_, node.rate, probabilities) / probabilities.sum();
    node.weights = mapped(probabilities, [&](double probability) {
      return probability > kNegligibleShare * barrier_ ? node.share * probability : 0;
    });
    terms_.add_covariance(states_, node.rate, node.weights, node.center, curvature_);
  }
}

// The gradient of the expansion of Psi, at t = 0.
Vector PartitionModel::slopes() const {
  Vector total = Vector::Zero(terms_.size());
  for (const Node& node : nodes_) {
    const Matrix first_order = node.weights.cwiseProduct(
        energy_change(node.log_probabilities, node.levels) + node.remainder);
    total += terms_.sums(states_, node.rate, first_order) +
             (node.share - first_order.sum()) * node.center - node.share * node.means;
  }
  return total;
}

// Newton's method on an exponential overshoots by far, so a rising state goes only to where it has
// the probability that the expansion gave it. Returns how far the expansion was out.
double PartitionModel::aim_at(const Vector& terms, Node& node) const {
  Matrix& aims = node.aims;
  aims = moved_log_probabilities(node, terms);
  const Matrix probabilities = exponential(node.levels);
  aims.array() -=
      (inner_product(probabilities, energy_change(aims, node.levels)) - 1) / probabilities.sum() +
      1;
  const double error = exponential(aims).sum() - 1;
  const double log_barrier = std::log(barrier_);
  for (Index state = 0; state < aims.size(); ++state) {
    const double base = std::max(node.levels(state), log_barrier);
    if (aims(state) > base) aims(state) = base + std::log1p(aims(state) - base);
  }
  return node.share * error;
}

// With t = move.terms + root * z, the features' part of the objective is z'z / 2 - y'root * z.
DualProposal PartitionModel::solve_duals(const DualPoint& move, double tolerance) {
  const Matrix across = root_.transpose();
  Vector whitened;
  Vector terms;
  for (int round = 0;; ++round) {
    Matrix system = times(across, times(curvature_, root_));
    system.diagonal().array() += 1;
    const Vector residual = move.duals - slopes() - times(curvature_, move.terms);
    whitened = solve_symmetric(system, times(across, residual));
    terms = move.terms + times(root_, whitened);
    const double error =
        sum_of(length(nodes_), [&](Index at) { return aim_at(terms, nodes_[at]); });
    if (!(error > tolerance) || round == kMostExpansions) break;
    expand();
  }
  return {{move.duals - times(whitener_, whitened), terms},
          cost(move.terms) - cost(terms) + move.duals.dot(terms - move.terms) -
              whitened.squaredNorm() / 2};
}

void PartitionModel::measure(const Vector& terms, const std::vector<Matrix>& energies) {
  for (Index at = 0; at < length(nodes_); ++at) {
    Node& node = nodes_[at];
    node.remainder = energy_change(energies[at], node.log_probabilities) -
                     terms_.table(states_, node.rate, terms);
    node.remainder.array() -= inner_product(exponential(node.log_probabilities), node.remainder);
  }
}

}  // namespace rbmnet
