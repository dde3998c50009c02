#include "core/path/path.h"
#include "core/solvers/ml/couplings.h"
#include "core/solvers/ml/objective.h"
#include "oracles.h"

// A family that the core has never heard of: the successes in two trials, as in a genotype.
class TwoTrials final : public Family {
 public:
  std::string name() const override { return "two trials"; }
  double highest_value() const override { return 2; }
  double cumulant(double theta) const override { return 2 * std::log1p(std::exp(theta)); }
  double mean(double theta) const override { return 2 / (1 + std::exp(-theta)); }
  double link(double mean) const override { return std::log(mean / (2 - mean)); }
  double variance(double mean) const override { return mean * (1 - mean / 2); }
  double saturated(double value) const override { return value == 1 ? -std::log(4.0) : 0; }
  double log_base(double value) const override { return value == 1 ? std::log(2.0) : 0; }
  double draw(double mean, double /*dispersion*/, Random& random) const override {
    return (random.uniform() < mean / 2 ? 1 : 0) + (random.uniform() < mean / 2 ? 1 : 0);
  }
};

// Two causes, each of which moves half of the features.
inline Matrix planted(const Family& family, Index samples, Index features, Random& random) {
  Matrix x(samples, features);
  for (Index row = 0; row < samples; ++row) {
    const bool causes[] = {random.uniform() < 0.3, random.uniform() < 0.4};
    for (Index i = 0; i < features; ++i)
      x(row, i) = family.draw(family.mean(causes[i % 2] ? 1.5 : -1.5), 1, random);
  }
  return x;
}

inline Prepared prepared_from(const Matrix& x, const Family& family, const Hidden& hidden,
                              const Sparsity& sparsity, const Vector& offset, Workers& workers) {
  Data data({{{0, x.cols()}, offset.size() > 0}}, {{x.data(), nullptr, nullptr, {}}},
            Vector::Ones(x.rows()), offset);
  return prepare(std::move(data), {&family}, hidden, sparsity, workers);
}

TEST_CASE("the objective's gradient is its derivative, with missing cells, offsets and sparsity") {
  Random random(13);
  Workers workers(1);
  for (const Family* family : all_families()) {
    Matrix x = planted(*family, 30, 6, random);
    x(3, 2) = x(7, 0) = kNotANumber;
    const Hidden hidden = make_hidden_layer(4, 0, 3);
    const Prepared prepared =
        prepared_from(x, *family, hidden, make_sparsity(0.3, 2), normals(30, 1, random), workers);
    const Objective objective(prepared.problem, workers);
    const StateGrid states = hidden->all_states();
    Model model = prepared.problem.null_model;
    model.weights = normals(4, 6, random, 0.4);
    const Model gradient = objective.evaluate(model, states).gradient;
    const auto slope = [&](double& parameter) {
      parameter += 1e-5;
      const double above = objective.value(model, states);
      parameter -= 2e-5;
      const double below = objective.value(model, states);
      parameter += 1e-5;
      return (above - below) / 2e-5;
    };
    for (Index at = 0; at < 24; ++at)
      REQUIRE(std::abs(slope(model.weights(at)) - gradient.weights(at)) < 1e-6);
    for (Index at = 0; at < 6; ++at)
      REQUIRE(std::abs(slope(model.visible_bias[at]) - gradient.visible_bias[at]) < 1e-6);
    for (Index at = 0; at < 4; ++at)
      REQUIRE(std::abs(slope(model.hidden_bias[at]) - gradient.hidden_bias[at]) < 1e-6);
  }
}

TEST_CASE("a new family needs only its own class to be fitted to optimality") {
  Random random(14);
  Workers workers(2);
  const TwoTrials family{};
  const Matrix x = planted(family, 150, 12, random);
  Prepared prepared = prepared_from(x, family, make_hidden_layer(2, 0, 2), nullptr, {}, workers);
  const Vector ones = Vector::Ones(12);
  PathSettings settings;
  settings.penalty = {1, true, ones, ones, -kInfinity * ones, kInfinity * ones};
  settings.solver.threshold = 1e-7;
  settings.solver.most_iterations = 2000;
  settings.lambdas = {0.02};
  const Model model =
      fit_path(prepared, settings, random, workers, [](double) {}).points[0].model.expand();

  Matrix gradient = Matrix::Zero(2, 12);
  double total = 0;
  for (const Vector& state : every_state(2, 0, 2)) {
    const Eigen::ArrayXd odds =
        (model.visible_bias + product(model.weights.transpose(), state)).array().exp();
    const double weight = std::exp(model.hidden_bias.dot(state)) * (1 + odds).square().prod();
    total += weight;
    gradient += weight * product(state, (2 * odds / (1 + odds)).transpose());
  }
  const Eigen::ArrayXXd inputs =
      product(model.weights, x.transpose()).colwise() + model.hidden_bias;
  gradient = gradient / total - product(1 / (1 + (-inputs).exp()), x) / 150;
  REQUIRE((model.weights.array().abs() > 1).count() == 12);
  const Matrix bound = gradient.cwiseMax(-0.02).cwiseMin(0.02);
  REQUIRE(
      distance(gradient,
               (model.weights.array() == 0).select(bound, -0.02 * model.weights.array().sign())) <
      1e-5);

  settings.solver.method = Method::kCd;
  REQUIRE_THROWS_WITH(fit_path(prepared, settings, random, workers, [](double) {}),
                      Catch::Contains("two trials"));
}

TEST_CASE("the couplings' curvature is inverted among the free variables, as those change") {
  Random random(20);
  Workers workers(2);
  const Vector variance = normals(5, 1, random).array().exp();
  std::vector<CouplingReach> groups{{{}, {0, 3}}, {{}, {4, 1, 3, 2}}};
  for (Index at = 0; at < 50; ++at) groups[at % 3 % 2].variables.push_back(at);
  Matrix reach = Matrix::Zero(5, 50);
  for (CouplingReach& group : groups) {
    group = {group.variables, group.terms};
    for (Index at = 0; at < length(group.variables); ++at) {
      for (Index term = 0; term < length(group.terms); ++term)
        group.set(at, term, reach(group.terms[term], group.variables[at]) = random.normal());
    }
  }
  CouplingCurvature curvature(groups, variance.asDiagonal());
  for (int round = 0; round < 3; ++round) {
    const Vector free = (normals(50, 1, random).array() > -0.5).cast<double>();
    const Matrix given = free.asDiagonal() * normals(50, 2, random);
    Eigen::MatrixXf columns = given.cast<float>();
    curvature.divide(free.cast<float>(), columns, workers);
    const Matrix found = columns.cast<double>();
    const Matrix forces = variance.cwiseInverse().asDiagonal() * product(reach, found);
    REQUIRE(distance(found + free.asDiagonal() * product(reach.transpose(), forces), given) < 1e-3);
  }
}
