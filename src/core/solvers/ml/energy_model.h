// How log Z answers a step, beyond its first order. A step moves log p(h) by some of each of the
// EnergyTerms, and by a remainder that can be measured.
#ifndef RBMNET_CORE_SOLVERS_ML_ENERGY_MODEL_H
#define RBMNET_CORE_SOLVERS_ML_ENERGY_MODEL_H

#include <array>

#include "core/objective/objective.h"
#include "core/solvers/ml/terms.h"

namespace rbmnet {

struct WeightedStates {
  Table<float> states;    // columns of x
  Table<float> products;  // a row for each: its weight times the triangle of x x'
};

// The parameters answer forces on the terms, which are the slopes of log Z in them.
struct TermMove {
  Vector forces;
  Vector terms;
};

struct Equilibrium {
  TermMove move;
  double gain;
};

class EnergyModel {
 public:
  // `energies` are those of `origin` at each node of the offsets. The first order is taken under
  // the chances that `assumed` give, which may be the same.
  EnergyModel(const Objective& objective, const StateGrid& states, const Model& origin,
              const std::vector<Matrix>& energies, const std::vector<Matrix>& assumed);

  const EnergyTerms& terms() const { return terms_; }
  // Takes a feature's expected v x to its l.
  const Matrix& regression(bool is_rare) const { return regressions_[is_rare ? 1 : 0]; }
  // At each node, a few states that stand for all in the curvature of the features.
  std::vector<WeightedStates> typical_states() const;

  // How far the terms give way to each force.
  void set_compliance(const Matrix& compliance);
  // The forces that are in balance with the terms that they would bring, to within `tolerance`
  // nats, and what those would gain over `move`.
  Equilibrium balance(const TermMove& move, double tolerance);
  // The log chances at which the last forces were in balance.
  std::vector<Matrix> aims() const;
  // Their divergence from those assumed, in nats.
  double shift() const;
  // Learns the remainder from the energies after a step that moved the terms so.
  void measure(const Vector& terms, const std::vector<Matrix>& energies);

 private:
  struct Node {
    double share;
    Matrix burden;
    Matrix log_chances;  // those assumed
    Vector means;        // of the terms under those
    Matrix remainder;
    Matrix aims;  // the log chances at the last balance
    // The exponential is expanded about these log chances, under which the terms have this center.
    // The least likely states are left out of its second order, and have no weight.
    Matrix levels{};
    Vector center{};
    Matrix weights{};
  };

  Matrix moved_log_chances(const Node& node, const Vector& terms) const;
  double cost(const Vector& terms) const;
  void expand();
  Vector slopes() const;
  double aim_at(const Vector& terms, Node& node) const;

  const StateGrid& states_;
  EnergyTerms terms_;
  double wall_;
  std::vector<Node> nodes_;
  std::array<Matrix, 2> regressions_;
  Matrix curvature_;  // of the expansion
  // The compliance is root * root', and whitener is the inverse of root'.
  Matrix root_;
  Matrix whitener_;
};

}  // namespace rbmnet

#endif
