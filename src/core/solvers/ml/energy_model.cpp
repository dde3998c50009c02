#include "core/solvers/ml/energy_model.h"

#include <cmath>

#include "core/kernels/grams.h"
#include "core/model/marginal.h"

namespace rbmnet {
namespace {

// A state whose share of the features' curvature is this small, in any one direction, is sampled.
constexpr double kTypicalLeverage = 1.0 / 64;
// A rising state is first stopped at the chance of this many samples, and one that is this much
// less likely still is left out of the curvature.
constexpr double kWallCount = 0.3;
constexpr double kNegligibleShare = 1e-2;
constexpr int kMostExpansions = 20;

double inner_product(const Matrix& a, const Matrix& b) { return a.cwiseProduct(b).sum(); }

}  // namespace

EnergyModel::EnergyModel(const Objective& objective, const StateGrid& states, const Model& origin,
                         const std::vector<Matrix>& energies, const std::vector<Matrix>& assumed)
    : states_(states),
      terms_(objective.problem()),
      wall_(kWallCount /
            std::max(objective.problem().data.total_weight(), static_cast<double>(states.size()))) {
  const Problem& problem = objective.problem();
  Vector means = Vector::Zero(terms_.size());
  for (Index at = 0; at < length(energies); ++at) {
    const Quadratic rest =
        quadratic_energy(origin, problem.at_node(origin, at), objective.workers());
    // A rare feature's cumulant is close to its mean.
    Matrix burden = energy_change(energies[at], states.table(rest) + states.log_weights())
                        .cwiseMin(static_cast<double>(origin.features()));
    const Matrix log_chances = assumed[at].array() - log_sum_exp(assumed[at]);
    const Vector own = terms_.sums(states, burden, exponential(log_chances));
    means += problem.offsets.weights[at] * own;
    nodes_.push_back(
        {problem.offsets.weights[at], std::move(burden), log_chances, own, {}, log_chances});
  }
  for (const bool is_rare : {false, true}) {
    if (terms_.has(is_rare)) regressions_[is_rare ? 1 : 0] = terms_.regression(is_rare, means);
  }
  measure(0 * means, energies);
  expand();
}

std::vector<Matrix> EnergyModel::aims() const {
  std::vector<Matrix> tables;
  for (const Node& node : nodes_) tables.push_back(node.aims);
  return tables;
}

double EnergyModel::shift() const {
  return sum_of(length(nodes_), [&](Index at) {
    const Node& node = nodes_[at];
    return node.share *
           inner_product(exponential(node.aims), energy_change(node.aims, node.log_chances));
  });
}

// Systematic sampling by leverage, which takes the heavy states for certain.
std::vector<WeightedStates> EnergyModel::typical_states() const {
  const bool is_rare = terms_.has(true);
  const Vector form = terms_.gather(is_rare, regression(is_rare));
  std::vector<WeightedStates> typical;
  double passed = 0.5;
  for (const Node& node : nodes_) {
    const Matrix chances = node.share * exponential(node.log_chances);
    const Matrix leverage = terms_.table(states_, node.burden, form);
    Indices taken;
    std::vector<double> weights;
    for (Index state = 0; state < states_.size(); ++state) {
      const double odds = std::clamp(chances(state) * leverage(state) / kTypicalLeverage, 0.0, 1.0);
      passed += odds;
      if (passed < 1) continue;
      passed -= 1;
      taken.push_back(state);
      weights.push_back(chances(state) / odds);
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

void EnergyModel::set_compliance(const Matrix& compliance) {
  whitener_ = solve_cholesky_factor(compliance, Matrix::Identity(terms_.size(), terms_.size()));
  root_ = times(compliance, whitener_);
}

// Not normalised, but unchanged on average.
Matrix EnergyModel::moved_log_chances(const Node& node, const Vector& terms) const {
  Matrix table = terms_.table(states_, node.burden, terms);
  table.array() += node.log_chances.array() + node.remainder.array() - node.means.dot(terms);
  return table;
}

double EnergyModel::cost(const Vector& terms) const {
  return sum_of(length(nodes_), [&](Index at) {
    return nodes_[at].share * log_sum_exp(moved_log_chances(nodes_[at], terms));
  });
}

void EnergyModel::expand() {
  curvature_ = Matrix::Zero(terms_.size(), terms_.size());
  for (Node& node : nodes_) {
    node.levels = node.aims;
    const Matrix chances = exponential(node.levels);
    node.center = terms_.sums(states_, node.burden, chances) / chances.sum();
    node.weights = mapped(chances, [&](double chance) {
      return chance > kNegligibleShare * wall_ ? node.share * chance : 0;
    });
    terms_.add_covariance(states_, node.burden, node.weights, node.center, curvature_);
  }
}

// Of the expansion, where the terms are zero.
Vector EnergyModel::slopes() const {
  Vector total = Vector::Zero(terms_.size());
  for (const Node& node : nodes_) {
    const Matrix pulls =
        node.weights.cwiseProduct(energy_change(node.log_chances, node.levels) + node.remainder);
    total += terms_.sums(states_, node.burden, pulls) + (node.share - pulls.sum()) * node.center -
             node.share * node.means;
  }
  return total;
}

// Newton's method on an exponential overshoots by far, so a rising state goes only to where it has
// the chance that the expansion gave it. Returns how far the expansion was out.
double EnergyModel::aim_at(const Vector& terms, Node& node) const {
  Matrix& aims = node.aims;
  aims = moved_log_chances(node, terms);
  const Matrix chances = exponential(node.levels);
  aims.array() -=
      (inner_product(chances, energy_change(aims, node.levels)) - 1) / chances.sum() + 1;
  const double error = exponential(aims).sum() - 1;
  const double log_wall = std::log(wall_);
  for (Index state = 0; state < aims.size(); ++state) {
    const double base = std::max(node.levels(state), log_wall);
    if (aims(state) > base) aims(state) = base + std::log1p(aims(state) - base);
  }
  return node.share * error;
}

// In whitened terms y, the parameters pay y'y / 2 to leave `move`, less the work of its forces.
Equilibrium EnergyModel::balance(const TermMove& move, double tolerance) {
  const Matrix across = root_.transpose();
  Vector whitened;
  Vector terms;
  for (int round = 0;; ++round) {
    Matrix system = times(across, times(curvature_, root_));
    system.diagonal().array() += 1;
    const Vector imbalance = move.forces - slopes() - times(curvature_, move.terms);
    whitened = solve_symmetric(system, times(across, imbalance));
    terms = move.terms + times(root_, whitened);
    const double error =
        sum_of(length(nodes_), [&](Index at) { return aim_at(terms, nodes_[at]); });
    if (!(error > tolerance) || round == kMostExpansions) break;
    expand();
  }
  return {{move.forces - times(whitener_, whitened), terms},
          cost(move.terms) - cost(terms) + move.forces.dot(terms - move.terms) -
              whitened.squaredNorm() / 2};
}

void EnergyModel::measure(const Vector& terms, const std::vector<Matrix>& energies) {
  for (Index at = 0; at < length(nodes_); ++at) {
    Node& node = nodes_[at];
    node.remainder =
        energy_change(energies[at], node.log_chances) - terms_.table(states_, node.burden, terms);
    node.remainder.array() -= inner_product(exponential(node.log_chances), node.remainder);
  }
}

}  // namespace rbmnet
