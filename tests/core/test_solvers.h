#include "core/objective/objective.h"
#include "core/path/path.h"
#include "core/solvers/admm/ising_step.h"
#include "core/solvers/admm/sensitivity.h"
#include "core/solvers/owlqn/preconditioner.h"
#include "oracles.h"

// A family that the core has never heard of, with just what src/README.md asks for.
class Poisson final : public Family {
 public:
  std::string name() const override { return "poisson"; }
  double highest_value() const override { return kInfinity; }
  double cumulant(double theta) const override { return std::exp(theta); }
  double mean(double theta) const override { return std::exp(theta); }
  double link(double mean) const override { return std::log(mean); }
  double variance(double mean) const override { return mean; }
  double saturated(double value) const override {
    return value > 0 ? value * (std::log(value) - 1) : 0;
  }
  double log_base(double value) const override { return -std::lgamma(value + 1); }
  double draw(double mean, double /*dispersion*/, Random& random) const override {
    int count = 0;
    for (double rest = random.uniform(); rest > std::exp(-mean); rest *= random.uniform()) ++count;
    return count;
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

TEST_CASE("the EM surrogate touches the true one at its origin, and lies above it elsewhere") {
  Random random(21);
  Workers workers(1);
  for (const Family* family : all_families()) {
    const Matrix x = planted(*family, 30, 6, random);
    const Hidden hidden = make_hidden_layer(4, 0, 3);
    const Prepared prepared = prepared_from(x, *family, hidden, nullptr, {}, workers);
    const Objective objective(prepared.problem, workers);
    const StateGrid states = hidden->all_states();
    Model model = prepared.problem.null_model;
    model.weights = normals(4, 6, random, 0.4);
    const Evaluation origin = objective.evaluate(model, states);
    const Objective held = objective.em_surrogate(origin.data.activations, model, states);
    const Evaluation touching = held.evaluate(model, states);
    REQUIRE(distance(touching.gradient.weights, origin.gradient.weights) < 1e-5);

    model.weights += normals(4, 6, random, 0.3);
    const Evaluation moved = held.evaluate(model, states);
    REQUIRE(moved.value - touching.value > objective.evaluate(model, states).value - origin.value);
    for (Index at = 0; at < 24; ++at) {
      Model above = model;
      Model below = model;
      above.weights(at) += 1e-5;
      below.weights(at) -= 1e-5;
      const double rise = held.evaluate(above, states).value - held.evaluate(below, states).value;
      REQUIRE(std::abs(rise / 2e-5 - moved.gradient.weights(at)) < 1e-6);
    }
  }
}

TEST_CASE("the complete-data objective has a gradient at zero weights, and it is the derivative") {
  Random random(24);
  Workers workers(1);
  for (const Family* family : all_families()) {
    Matrix x = planted(*family, 30, 6, random);
    x(3, 2) = x(7, 0) = kNotANumber;
    const Hidden hidden = make_hidden_layer(3, 0, 3);
    const Prepared prepared =
        prepared_from(x, *family, hidden, nullptr, normals(30, 1, random), workers);
    const StateGrid states = hidden->all_states();
    Model model = prepared.problem.null_model;
    const Matrix activations = tabulate(3, 30, [&](Index, Index) { return random.uniform(); });
    const Objective complete =
        Objective(prepared.problem, workers).complete_data(activations, model);
    REQUIRE(complete.evaluate(model, states).gradient.weights.cwiseAbs().maxCoeff() > 0.01);

    model.weights = normals(3, 6, random, 0.4);
    const Model gradient = complete.evaluate(model, states).gradient;
    const auto slope = [&](double& parameter) {
      parameter += 1e-5;
      const double above = complete.evaluate(model, states).value;
      parameter -= 2e-5;
      const double below = complete.evaluate(model, states).value;
      parameter += 1e-5;
      return (above - below) / 2e-5;
    };
    for (Index at = 0; at < 18; ++at)
      REQUIRE(std::abs(slope(model.weights(at)) - gradient.weights(at)) < 1e-6);
    for (Index at = 0; at < 6; ++at)
      REQUIRE(std::abs(slope(model.visible_bias[at]) - gradient.visible_bias[at]) < 1e-6);
  }
}

TEST_CASE("the model's statistics over a list of many bands are those of plain sums") {
  Random random(22);
  Workers workers(2);
  const Family& family = family_named("binomial");
  const Matrix x = planted(family, 20, 9, random);
  const Hidden hidden = make_hidden_layer(14, 0, 3);
  const Prepared prepared = prepared_from(x, family, hidden, nullptr, {}, workers);
  const StateGrid states = hidden->all_states();
  Index bands = 0;
  states.for_each_band([&](Index /*first*/, const StateGrid& /*band*/) { ++bands; });
  REQUIRE(bands > 1);

  Model model = prepared.problem.null_model;
  model.weights = normals(14, 9, random, 0.5);
  Matrix expected = Matrix::Zero(14, 9);
  double total = 0;
  for (const Vector& state : every_state(14, 0, 3)) {
    const Eigen::ArrayXd odds =
        (model.visible_bias + product(model.weights.transpose(), state)).array().exp();
    const double weight = std::exp(model.hidden_bias.dot(state)) * (1 + odds).prod();
    total += weight;
    expected += weight * product(state, (odds / (1 + odds)).transpose());
  }
  const ModelSide side = Objective(prepared.problem, workers).evaluate(model, states).model;
  REQUIRE(std::abs(side.log_partition - std::log(total)) < 1e-8);
  REQUIRE(distance(side.statistics.vh, expected / total) < 1e-8);
}

TEST_CASE("the sensitivity is symmetric and positive, and solve() nearly undoes it") {
  Random random(23);
  const auto symmetric = [&] {
    Matrix change = normals(6, 6, random);
    change.diagonal().setZero();
    return Matrix(change + change.transpose());
  };
  for (int round = 0; round < 5; ++round) {
    const Matrix scores = normals(6, 12, random);
    const admm::Sensitivity sensitivity(normals(6, 6, random).cwiseAbs() + Matrix::Identity(6, 6),
                                        product(scores, scores.transpose()) / 12, 0.1);
    const Matrix first = symmetric();
    const Matrix second = symmetric();
    REQUIRE(sensitivity(first).cwiseProduct(second).sum() ==
            Approx(sensitivity(second).cwiseProduct(first).sum()));
    REQUIRE(sensitivity(first).cwiseProduct(first).sum() > 0);
    const Matrix scale = sensitivity.own().cwiseSqrt();
    const Matrix residual = sensitivity(sensitivity.solve(first)) - first;
    REQUIRE(residual.cwiseQuotient(scale).norm() <= 0.1 * first.cwiseQuotient(scale).norm());
  }
}

TEST_CASE("a new family needs only its own class to be fitted to optimality") {
  Random random(14);
  Workers workers(2);
  const Poisson family{};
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
    const Eigen::ArrayXd rates =
        (model.visible_bias + product(model.weights.transpose(), state)).array().exp();
    const double weight = std::exp(model.hidden_bias.dot(state) + rates.sum());
    total += weight;
    gradient += weight * product(state, rates.transpose());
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
                      Catch::Contains("poisson"));
}

TEST_CASE("the preconditioner inverts I + A'CA among the free variables, as those change") {
  Random random(20);
  Workers workers(2);
  const Vector variance = normals(5, 1, random).array().exp();
  std::vector<JacobianBlock> blocks{{{}, {0, 3}}, {{}, {4, 1, 3, 2}}};
  for (Index at = 0; at < 50; ++at) blocks[at % 3 % 2].variables.push_back(at);
  Matrix entries = Matrix::Zero(5, 50);
  for (JacobianBlock& block : blocks) {
    block = {block.variables, block.terms};
    for (Index at = 0; at < length(block.variables); ++at) {
      for (Index term = 0; term < length(block.terms); ++term)
        block.set(at, term, entries(block.terms[term], block.variables[at]) = random.normal());
    }
  }
  Preconditioner curvature(blocks, variance.asDiagonal());
  for (int round = 0; round < 3; ++round) {
    const Vector free = (normals(50, 1, random).array() > -0.5).cast<double>();
    const Matrix given = free.asDiagonal() * normals(50, 2, random);
    Eigen::MatrixXf columns = given.cast<float>();
    curvature.apply(free.cast<float>(), columns, workers);
    const Matrix found = columns.cast<double>();
    const Matrix duals = variance.cwiseInverse().asDiagonal() * product(entries, found);
    REQUIRE(distance(found + free.asDiagonal() * product(entries.transpose(), duals), given) <
            1e-3);
  }
}

TEST_CASE("the Ising step meets the conditions for its minimum, with a limit or not") {
  Random random(21);
  for (const Index most : {10, 2}) {
    const Index units = 10;
    const StateGrid states = StateGrid::all(units, 0, most);
    const auto moments_of = [&](Matrix probabilities) {
      normalize_log_weights(probabilities);
      return states.moments(probabilities);
    };
    const HiddenMoments wanted = moments_of(
        states.log_weights() + normals(states.low().cols(), states.high().cols(), random));
    const Matrix covariance = wanted.covariance();
    const Matrix sensitivity = Matrix::Constant(units, units, 500);
    const Matrix induced = Matrix::Identity(units, units) - Matrix::Ones(units, units);
    Quadratic ising(units);
    for (int round = 0; round < 6; ++round)
      ising = admm::exact_ising(states, {wanted.first, covariance, sensitivity, induced}, ising);
    const HiddenMoments reached = moments_of(states.log_weights() + states.table(ising));
    REQUIRE(distance(reached.first, wanted.first) < 1e-6);
    REQUIRE(distance(reached.covariance(), covariance - (ising.coupling - induced) / 500) < 1e-6);
  }
}

TEST_CASE("a solver starts from the model that it is given, though the biases are its last ones") {
  Random random(22);
  Workers workers(1);
  const Family& family = family_named("gaussian");
  const Matrix x = planted(family, 50, 40, random);
  Prepared prepared = prepared_from(x, family, make_hidden_layer(2, 0, 0, 2), {}, {}, workers);
  prepare_data(Method::kMl, prepared.problem, workers);
  const auto solver = make_solver(prepared.problem, {Method::kMl, 1e-3, 200}, random, workers);
  const Vector ones = Vector::Ones(40);
  const ElasticNet penalty{0.05 * ones, 0 * ones, -kInfinity * ones, kInfinity * ones, {}};
  Model model = prepared.problem.null_model;
  const Matrix guess = 0.3 * x.leftCols(2).transpose();
  solver->solve({penalty, Accuracy::kFull, guess}, model);
  REQUIRE(length(model.live_units()) == 2);
  const Matrix mirrored = model.weights *= -1;
  solver->solve({penalty}, model);
  REQUIRE(distance(model.weights, mirrored) < 0.1 * mirrored.cwiseAbs().maxCoeff());
}
