// What a path asks of a solver, and the functions that choose it, which are in choose.cpp.
#ifndef RBMNET_CORE_SOLVERS_SOLVER_H
#define RBMNET_CORE_SOLVERS_SOLVER_H

#include <cstdint>
#include <memory>

#include "core/model/compact_model.h"
#include "core/model/problem.h"

namespace rbmnet {

enum class Method : std::uint8_t { kAuto, kMl, kCd, kPcd };

struct SolverSettings {
  Method method = Method::kAuto;
  double threshold = 0;
  Index most_iterations = 0;
  Index epochs = 0;  // 0: to convergence
  // The others are for contrastive divergence.
  bool proximal = true;  // otherwise the paper's subgradient step
  Index gibbs_steps = 1;
  Index batch_size = 0;                // 0: choose
  double learning_rate = kNotANumber;  // NaN: choose
  double momentum = kNotANumber;       // the same
  bool calibrates = false;             // ends with maximum likelihood for Unknowns::kScales

  bool is_persistent() const { return method == Method::kPcd; }
};

// A rough solution is only a warm start, or a candidate to be compared. A coarse one is shorter
// still, and looks at no feature that is not in use.
enum class Accuracy : std::uint8_t { kCoarse, kRough, kFull };

// The parameters that a solver may change. With kScales it may multiply each unit's weights by one
// number, and change the biases and the variances.
enum class Unknowns : std::uint8_t { kAll, kScales };

// What a caller wants of one solve.
struct Request {
  const ElasticNet& penalty;
  Accuracy accuracy = Accuracy::kFull;
  // A guess at the samples' hidden means (units x samples), which stands in for the model's
  // posterior at first and so brings dead units to life. Empty to start from the model alone.
  Matrix activations{};
  Unknowns unknowns = Unknowns::kAll;

  bool has_activations() const { return activations.size() > 0; }
};

struct Solution {
  Outcome outcome;
  // These come from a solver that has an objective: its value less the null model's, and the
  // samples' hidden means.
  double objective = kNotANumber;
  Matrix activations{};
  double error = 0;  // how far too low a sampled objective may be
  Matrix inputs{};   // c + W v over the observed cells, if the solver has them; otherwise empty
};

class Solver {
 public:
  virtual ~Solver() = default;

  // Improves a model in place.
  virtual Solution solve(const Request& request, Model& model) = 0;
  // If not, solutions cannot be compared, and each costs as much as any other.
  virtual bool has_objective() const = 0;
  // Readies the last solution for reporting, in a way that need not suit a warm start. If it then
  // turns out less likely than the null model, it has not converged.
  virtual CompactModel report(const Model& model, Outcome& /*outcome*/) const {
    return CompactModel(model);
  }
};

// Never kAuto. Throws if the method asked for cannot fit the problem.
Method choose_method(const Problem& problem, Method asked);

// Gives the data the working copy that the method reads.
void prepare_data(Method method, Problem& problem, Workers& workers);

// `problem` and `workers` must outlive the solver.
std::unique_ptr<Solver> make_solver(const Problem& problem, const SolverSettings& settings,
                                    Random random, Workers& workers);

}  // namespace rbmnet

#endif
