// Psi(t), the change in log Z beyond its first order. A step changes log p(h) by t'T(h), and by a
// remainder that is measured once the step has been tried.
#ifndef RBMNET_CORE_SOLVERS_NEWTON_PARTITION_MODEL_H
#define RBMNET_CORE_SOLVERS_NEWTON_PARTITION_MODEL_H

#include <array>

#include "core/objective/objective.h"
#include "core/solvers/terms.h"

namespace rbmnet {

struct WeightedStates {
  Table<float> states;    // columns of x
  Table<float> products;  // a row for each: its weight times the triangle of x x'
};

// The dual variables y, and the t that the features take under them.
struct DualPoint {
  Vector duals;
  Vector terms;
};

struct DualProposal {
  DualPoint move;
  double gain;
};

class PartitionModel {
 public:
  // `energies` are those of `origin` at each node of the offsets. Expectations are under the p(h)
  // of the energies `assumed`, which may be the same.
  PartitionModel(const Objective& objective, const StateGrid& states, const Model& origin,
                 const std::vector<Matrix>& energies, const std::vector<Matrix>& assumed);

  const EnergyTerms& terms() const { return terms_; }
  // As in EnergyTerms.
  const Matrix& regression(bool is_rare) const { return regressions_[is_rare ? 1 : 0]; }
  // At each node, a few states that stand for all in the curvature of the features.
  std::vector<WeightedStates> typical_states() const;

  // It is -dt/dy.
  void set_inverse_hessian(const Matrix& inverse_hessian);
  // Solves y = grad Psi(t(y)) to within `tolerance` nats, with t(y) linear through `move`. The gain
  // is that of the solution over `move`.
  DualProposal solve_duals(const DualPoint& move, double tolerance);
  // log p(h) at the last solution, at each node.
  std::vector<Matrix> aims() const;
  // Its divergence from the p(h) assumed, in nats.
  double shift() const;
  // Learns the remainder from the energies after a step that moved the terms so.
  void measure(const Vector& terms, const std::vector<Matrix>& energies);

 private:
  struct Node {
    double share;
    Matrix rate;
    Matrix log_probabilities;  // those assumed
    Vector means;              // of the terms under those
    Matrix remainder;
    Matrix aims;  // log p(h) at the last solution
    // Newton's method expands the exponential about these log probabilities, under which the terms
    // have this mean. The least likely states get no weight in the second order.
    Matrix levels{};
    Vector center{};
    Matrix weights{};
  };

  Matrix moved_log_probabilities(const Node& node, const Vector& terms) const;
  double cost(const Vector& terms) const;
  void expand();
  Vector slopes() const;
  double aim_at(const Vector& terms, Node& node) const;

  const StateGrid& states_;
  EnergyTerms terms_;
  double barrier_;
  std::vector<Node> nodes_;
  std::array<Matrix, 2> regressions_;
  Matrix curvature_;  // of the expansion
  // The inverse_hessian is root * root', and whitener is the inverse of root'.
  Matrix root_;
  Matrix whitener_;
};

}  // namespace rbmnet

#endif
