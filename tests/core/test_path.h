#include "core/path/components.h"
#include "core/path/path.h"
#include "oracles.h"

namespace path_tests {

constexpr Index kSamples = 100;
constexpr Index kFeatures = 40;

// Two switches, each of which moves half of the features.
inline Matrix switched(Random& random) {
  Matrix x = normals(kSamples, kFeatures, random);
  for (Index row = 0; row < kSamples; ++row) {
    for (Index i = 0; i < kFeatures; ++i) x(row, i) += row % (3 + i % 2) == 0 ? 3 : 0;
  }
  return x;
}

inline Prepared gaussian_problem(const Matrix& x, Workers& workers) {
  Data data({{{0, x.cols()}, false}}, {{x.data(), nullptr, nullptr, {}}}, Vector::Ones(x.rows()),
            {});
  return prepare(std::move(data), {&family_named("gaussian")}, make_hidden_layer(2, 0, 2), nullptr,
                 workers);
}

enum class Fault : std::uint8_t { kBelowNull, kLosesAllUnits, kNoValue };

// The real solver, except where the L1 penalty is `faulty_l1`.
class FaultySolver final : public Solver {
 public:
  FaultySolver(std::unique_ptr<Solver> sound, double faulty_l1, Fault fault)
      : sound_(std::move(sound)), faulty_l1_(faulty_l1), fault_(fault) {}

  bool has_objective() const override { return true; }
  Solution solve(const Request& request, Model& model) override {
    Solution solution = sound_->solve(request, model);
    if (request.penalty.l1[0] != faulty_l1_) return solution;
    solution.outcome.converged = fault_ == Fault::kLosesAllUnits;
    solution.objective = fault_ == Fault::kBelowNull ? 1e6
                         : fault_ == Fault::kNoValue ? kNotANumber
                                                     : 0;
    model.weights *= fault_ == Fault::kLosesAllUnits ? 0 : -1;
    return solution;
  }

 private:
  std::unique_ptr<Solver> sound_;
  double faulty_l1_;
  Fault fault_;
};

// The path starts at 0.055, between the second and third of its lambdas.
inline Path faulty_path(double faulty_l1, Fault fault, bool relaxes = false) {
  Random random(31);
  Workers workers(1);
  const Matrix x = switched(random);
  Prepared prepared = gaussian_problem(x, workers);
  const Vector ones = Vector::Ones(kFeatures);
  PathSettings settings;
  settings.penalty = {1, true, ones, ones, -kInfinity * ones, kInfinity * ones};
  settings.solver.threshold = 1e-3;
  settings.solver.most_iterations = 2000;
  settings.lambdas = {0.1, 0.08, 0.05, 0.04, 0.03};
  settings.relaxes = relaxes;
  settings.solver_maker = [=](const Problem& problem, const SolverSettings& own, Random stream,
                              Workers& team) {
    return std::make_unique<FaultySolver>(make_solver(problem, own, stream, team), faulty_l1,
                                          fault);
  };
  return fit_path(prepared, settings, random, workers, [](double) {});
}

inline Matrix weights_at(const Path& path, Index at) {
  return path.points[at].model.expand().weights;
}

TEST_CASE("a lambda that fails is flagged, and the others are as they would have been") {
  const Path sound = faulty_path(-1, Fault::kBelowNull);
  const auto check = [&](Index failing, Fault fault) {
    Path path = faulty_path(sound.points[failing].lambda, fault);
    for (Index at = 0; at < length(path.points); ++at) {
      REQUIRE(sound.points[at].model.expand().live_units().size() == 2);
      REQUIRE(path.points[at].outcome.converged == (at != failing));
      if (at != failing) REQUIRE(distance(weights_at(path, at), weights_at(sound, at)) < 0.05);
    }
    return path;
  };
  // Below the start, the model of the lambda before is known to beat the null model.
  for (const Fault fault : {Fault::kBelowNull, Fault::kLosesAllUnits, Fault::kNoValue}) {
    const Path path = check(3, fault);
    REQUIRE(distance(weights_at(path, 3), weights_at(path, 2)) == 0);
  }
  for (const Fault fault : {Fault::kBelowNull, Fault::kNoValue})
    REQUIRE(weights_at(check(1, fault), 1).isZero(0));
}

TEST_CASE("a relaxed fit that falls below the null model is flagged, and left unrelaxed") {
  for (const PathPoint& point : faulty_path(0, Fault::kBelowNull, true).points) {
    REQUIRE(!point.outcome.converged);
    REQUIRE(point.model.expand().has_weights());
    REQUIRE(distance(point.relaxed.expand().weights, point.model.expand().weights) == 0);
  }
}

TEST_CASE("the components are the leading eigenvectors, also among those of noise") {
  Random random(32);
  Workers workers(1);
  const Matrix x = switched(random);
  const Prepared prepared = gaussian_problem(x, workers);
  Matrix z = x.rowwise() - x.colwise().mean();
  z.colwise().normalize();
  const Matrix correlation = product(z.transpose(), z);
  const Spectrum spectrum = symmetric_spectrum(correlation);
  const Components found = leading_components(prepared.problem, Vector::Ones(kFeatures),
                                              Matrix(0, kSamples), 6, workers);
  REQUIRE(found.count() == 6);
  for (Index at = 0; at < 6; ++at) {
    REQUIRE(std::abs(found.loadings.row(at).dot(spectrum.vectors.col(at))) > 1 - 1e-4);
    REQUIRE(found.scores.row(at).squaredNorm() / kSamples ==
            Approx(spectrum.values[at]).epsilon(1e-4));
  }
  REQUIRE(leading_components(prepared.problem, Vector::Ones(kFeatures), Matrix(0, kSamples), 60,
                             workers)
              .count() == kFeatures);
}

TEST_CASE("varimax undoes a rotation of loadings that share no feature") {
  Random random(33);
  Workers workers(1);
  Matrix simple = Matrix::Zero(3, 30);
  for (Index i = 0; i < 30; ++i) simple(i % 3, i) = random.normal();
  simple.rowwise().normalize();
  const Matrix mixing = normals(3, 3, random);
  const Matrix turn = symmetric_spectrum(product(mixing, mixing.transpose())).vectors;
  const Matrix found = product(product(varimax(product(turn, simple), workers), turn), simple);
  REQUIRE(product(found, simple.transpose()).cwiseAbs().colwise().maxCoeff().minCoeff() > 1 - 1e-6);
}

}  // namespace path_tests
