#include "core/solvers/ml/couplings.h"

#include "core/kernels/packed.h"
#include "core/kernels/product.h"

namespace rbmnet {
namespace {

constexpr Index kCachedReaches = 256;

}  // namespace

CouplingReach::CouplingReach(Indices own_variables, Indices own_terms)
    : variables(std::move(own_variables)),
      terms(std::move(own_terms)),
      reach(Table<float>::Zero(packed_length(length(variables)), length(terms))) {}

CouplingCurvature::CouplingCurvature(std::vector<CouplingReach> groups, Matrix term_variance)
    : groups_(std::move(groups)), term_variance_(std::move(term_variance)) {
  for (const CouplingReach& group : groups_) {
    was_free_.emplace_back(Eigen::VectorXf::Zero(group.reach.rows()));
    overlaps_.emplace_back(Matrix::Zero(group.reach.cols(), group.reach.cols()));
  }
}

// Few variables change sides between steps.
void CouplingCurvature::count_free(Index group, const Eigen::VectorXf& free) {
  const auto& [variables, terms, reach] = groups_[group];
  Eigen::VectorXf& was_free = was_free_[group];
  Matrix moved(reach.cols(), kCachedReaches);
  Matrix signed_moved(reach.cols(), kCachedReaches);
  for (Index at = 0; at < length(variables);) {
    Index count = 0;
    for (; at < length(variables) && count < kCachedReaches; ++at) {
      const double sign = free[variables[at]] - was_free[at];
      if (sign == 0) continue;
      was_free[at] = free[variables[at]];
      for (Index term = 0; term < reach.cols(); ++term) {
        signed_moved(term, count) = sign * (moved(term, count) = reach(at, term));
      }
      ++count;
    }
    add_times_t(signed_moved.leftCols(count), moved.leftCols(count), overlaps_[group]);
  }
}

void CouplingCurvature::divide(const Eigen::VectorXf& free, Eigen::MatrixXf& columns,
                               Workers& workers) {
  const Index count = length(groups_);
  const Index width = columns.cols();
  // The groups' variables are interleaved, so threads would fight over the columns' cache lines.
  std::vector<Table<float>> values(count);
  std::vector<Matrix> by_term(count);
  workers.run(count, [&](Index group) {
    count_free(group, free);
    const auto& [variables, terms, reach] = groups_[group];
    values[group].setZero(reach.rows(), width);
    for (Index column = 0; column < width; ++column) {
      for (Index at = 0; at < length(variables); ++at)
        values[group](at, column) = columns(variables[at], column);
    }
    by_term[group].setZero(reach.cols(), width);
    add_inner_products<float>({reach.data(), reach.rows(), reach.cols()},
                              {values[group].data(), reach.rows(), width}, by_term[group].data());
  });
  Matrix system = term_variance_;
  Matrix moved = Matrix::Zero(system.rows(), width);
  for (Index group = 0; group < count; ++group) {
    const Indices& terms = groups_[group].terms;
    for (Index a = 0; a < length(terms); ++a) {
      moved.row(terms[a]) += by_term[group].row(a);
      for (Index b = 0; b < length(terms); ++b)
        system(terms[b], terms[a]) += overlaps_[group](b, a);
    }
  }
  const Matrix forces = solve_symmetric(system, moved);
  workers.run(count, [&](Index group) {
    const auto& [variables, terms, reach] = groups_[group];
    const Table<float> force = pick_rows(forces, terms).cast<float>();
    multiply(Product<float>{reach.rows(), width, reach.cols(), reach.data(), reach.rows(),
                            force.data(), 1, force.rows(), values[group].data(), reach.rows(),
                            false});
  });
  for (Index group = 0; group < count; ++group) {
    const Indices& variables = groups_[group].variables;
    for (Index column = 0; column < width; ++column) {
      for (Index at = 0; at < length(variables); ++at)
        columns(variables[at], column) -= was_free_[group][at] * values[group](at, column);
    }
  }
}

}  // namespace rbmnet
