#include "core/solvers/owlqn/preconditioner.h"

#include "core/kernels/packed.h"
#include "core/kernels/product.h"

namespace rbmnet {
namespace {

constexpr Index kCachedRows = 256;

}  // namespace

JacobianBlock::JacobianBlock(Indices own_variables, Indices own_terms)
    : variables(std::move(own_variables)),
      terms(std::move(own_terms)),
      entries(Table<float>::Zero(packed_length(length(variables)), length(terms))) {}

Preconditioner::Preconditioner(std::vector<JacobianBlock> blocks, Matrix term_variance)
    : blocks_(std::move(blocks)), term_variance_(std::move(term_variance)) {
  for (const JacobianBlock& block : blocks_) {
    was_free_.emplace_back(Eigen::VectorXf::Zero(block.entries.rows()));
    overlaps_.emplace_back(Matrix::Zero(block.entries.cols(), block.entries.cols()));
  }
}

// Updates A A' for the few variables that have become free, or ceased to be, since the last call.
void Preconditioner::count_free(Index block, const Eigen::VectorXf& free) {
  const auto& [variables, terms, entries] = blocks_[block];
  Eigen::VectorXf& was_free = was_free_[block];
  Matrix moved(entries.cols(), kCachedRows);
  Matrix signed_moved(entries.cols(), kCachedRows);
  for (Index at = 0; at < length(variables);) {
    Index count = 0;
    for (; at < length(variables) && count < kCachedRows; ++at) {
      const double sign = free[variables[at]] - was_free[at];
      if (sign == 0) continue;
      was_free[at] = free[variables[at]];
      for (Index term = 0; term < entries.cols(); ++term) {
        signed_moved(term, count) = sign * (moved(term, count) = entries(at, term));
      }
      ++count;
    }
    add_times_t(signed_moved.leftCols(count), moved.leftCols(count), overlaps_[block]);
  }
}

void Preconditioner::apply(const Eigen::VectorXf& free, Eigen::MatrixXf& columns,
                           Workers& workers) {
  const Index count = length(blocks_);
  const Index width = columns.cols();
  // The blocks' variables are interleaved, so threads would fight over the columns' cache lines.
  std::vector<Table<float>> values(count);
  std::vector<Matrix> by_term(count);
  workers.run(count, [&](Index block) {
    count_free(block, free);
    const auto& [variables, terms, entries] = blocks_[block];
    values[block].setZero(entries.rows(), width);
    for (Index column = 0; column < width; ++column) {
      for (Index at = 0; at < length(variables); ++at)
        values[block](at, column) = columns(variables[at], column);
    }
    by_term[block].setZero(entries.cols(), width);
    add_inner_products<float>({entries.data(), entries.rows(), entries.cols()},
                              {values[block].data(), entries.rows(), width}, by_term[block].data());
  });
  Matrix system = term_variance_;
  Matrix moved = Matrix::Zero(system.rows(), width);
  for (Index block = 0; block < count; ++block) {
    const Indices& terms = blocks_[block].terms;
    for (Index a = 0; a < length(terms); ++a) {
      moved.row(terms[a]) += by_term[block].row(a);
      for (Index b = 0; b < length(terms); ++b)
        system(terms[b], terms[a]) += overlaps_[block](b, a);
    }
  }
  const Matrix duals = solve_symmetric(system, moved);
  workers.run(count, [&](Index block) {
    const auto& [variables, terms, entries] = blocks_[block];
    const Table<float> dual = pick_rows(duals, terms).cast<float>();
    multiply(Product<float>{entries.rows(), width, entries.cols(), entries.data(), entries.rows(),
                            dual.data(), 1, dual.rows(), values[block].data(), entries.rows(),
                            false});
  });
  for (Index block = 0; block < count; ++block) {
    const Indices& variables = blocks_[block].variables;
    for (Index column = 0; column < width; ++column) {
      for (Index at = 0; at < length(variables); ++at)
        columns(variables[at], column) -= was_free_[block][at] * values[block](at, column);
    }
  }
}

}  // namespace rbmnet
