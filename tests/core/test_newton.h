#include "core/kernels/grams.h"
#include "core/model/prepare.h"
#include "core/solvers/newton/feature_models.h"
#include "core/solvers/newton/newton.h"
#include "core/solvers/owlqn/descent.h"
#include "oracles.h"

TEST_CASE("each feature's lasso is solved with its own Gram matrix, and its free part inverted") {
  Random random(31);
  const Index features = 6 * kPackMultiple;
  const Index weights = 4;
  const Index size = 6;
  std::vector<Matrix> plain;
  Table<float> entries(features, triangle_size(size));
  for (Index i = 0; i < features; ++i) {
    const Matrix root = normals(size, 3 * size, random, 0.3);
    plain.push_back(product(root, root.transpose()));
    for (Index a = 0, place = 0; a < size; ++a) {
      for (Index b = 0; b <= a; ++b) entries(i, place++) = static_cast<float>(plain[i](a, b));
    }
  }
  const Grams grams{features, size, entries.data()};
  const Eigen::VectorXf ones = Eigen::VectorXf::Ones(features);
  for (Index pivot = weights; pivot < size; ++pivot) sweep_grams(grams, pivot, ones.data());
  const Table<float> slopes = normals(features, size, random).cast<float>();
  const Table<float> origin = normals(features, size, random, 0.3).cast<float>();
  const Eigen::VectorXf l1 = 0.4F * ones;
  const Eigen::VectorXf lower = -0.5F * ones;
  Table<float> solution = origin;
  const double squared = descend_grams(
      {grams, weights, slopes.data(), origin.data(), {l1.data(), 0}, lower.data(), ones.data()},
      200, solution.data());
  const auto is_free = [&](Index i, Index a) {
    return a >= weights || (solution(i, a) != 0 && -0.5 < solution(i, a) && solution(i, a) < 1);
  };
  for (Index a = 0; a < weights; ++a) {
    sweep_grams(grams, a,
                tabulate<Eigen::VectorXf>(features, [&](Index i) { return is_free(i, a); }).data());
  }

  double total = 0;
  for (Index i = 0; i < features; ++i) {
    const Vector step = (solution - origin).row(i).cast<double>();
    const Vector bent = product(plain[i], step);
    total += step.dot(bent);
    for (Index a = 0; a < size; ++a) {
      // At a minimum, a proximal step goes nowhere.
      const double moved = solution(i, a) - bent[a] - slopes(i, a);
      const double shrunk = std::clamp(moved - std::clamp(moved, -0.4, 0.4), -0.5, 1.0);
      REQUIRE(std::abs((a < weights ? shrunk : moved) - solution(i, a)) < 1e-4);
    }
    const Matrix inverse =
        tabulate(size, size, [&](Index a, Index b) { return -entries(i, triangle_place(a, b)); });
    const Matrix mask = tabulate(size, [&](Index a) { return is_free(i, a); }).asDiagonal();
    REQUIRE(distance(product(inverse, product(plain[i], mask)), mask) < 1e-4);
  }
  REQUIRE(squared == Approx(total).epsilon(1e-4));
}

// Gaussian features and then mutations, which a few samples have by the hundred. Some samples may
// lack the Gaussian block.
struct Cohort {
  Cohort(Index gaussian, Index lacking, const Hidden& hidden, Random& random, Workers& workers)
      : x(cells(gaussian, lacking, random)),
        prepared(prepare(
            {{{{0, gaussian}, false}, {{gaussian, kGenes}, false}},
             {{x.data(), nullptr, nullptr, {}}, {&x(0, gaussian), nullptr, nullptr, {}}},
             Vector::Ones(kSamples),
             {}},
            {&family_named("gaussian"), &family_named("binomial")}, hidden, nullptr, workers)),
        start(prepared.problem.null_model) {
    const Vector ones = Vector::Ones(x.cols());
    penalty = {0.004 * ones, 0.001 * ones, -0.7 * ones, 3 * ones, {}};
    start.weights = tabulate(hidden->units, x.cols(), [&](Index unit, Index i) {
      return unit == 2 ? 0.2 : (i % 2 == unit ? 0.3 : 0);
    });
    start.hidden_bias -=
        visible_field({start, prepared.problem.visible, 0}, Vector::Constant(hidden->units, 0.3));
  }

  static Matrix cells(Index gaussian, Index lacking, Random& random) {
    Matrix x(kSamples, gaussian + kGenes);
    for (Index row = 0; row < kSamples; ++row) {
      const bool causes[] = {random.uniform() < 0.3, random.uniform() < 0.2};
      const double rate = random.uniform() < 0.04 ? 3 : 0;
      for (Index i = 0; i < x.cols(); ++i) {
        const double input = causes[i % 2] ? 1.5 : 0;
        const double probability = 1 / (1 + std::exp(4 - input - rate));
        x(row, i) = i < gaussian ? input + random.normal() : random.uniform() < probability;
        if (i < gaussian && row < lacking) x(row, i) = kNotANumber;
      }
    }
    return x;
  }

  static constexpr Index kSamples = 400;
  static constexpr Index kGenes = 300;
  Matrix x;
  Prepared prepared;
  Model start;
  ElasticNet penalty;
};

TEST_CASE("the terms' tables, sums and products are those of each state") {
  Random random(32);
  Workers workers(1);
  const Hidden hidden = make_hidden_layer(8, 0, 8);
  const EnergyTerms terms(Cohort(4, 0, hidden, random, workers).prepared.problem);
  const StateGrid states = hidden->all_states();
  const Matrix rate = normals(16, 16, random).cwiseAbs();
  const Matrix weights = normals(16, 16, random).cwiseMax(0);
  const Index size = 2 * (9 + 28);
  REQUIRE(terms.size() == size);
  Matrix values(size, 256);
  Index state = 0;
  for (const Vector& units : every_state(8, 0, 8)) {
    Vector x = Vector::Ones(9);
    x.head(8) = units;
    for (Index pair = 0; pair < 81; ++pair) {
      const double both = x[pair / 9] * x[pair % 9];
      values(terms.index(false, pair / 9, pair % 9), state) = both;
      values(terms.index(true, pair / 9, pair % 9), state) = rate(state) * both;
    }
    ++state;
  }
  const Vector given = normals(size, 1, random);
  const Vector flat = Vector::Map(weights.data(), 256);
  const Matrix table = terms.table(states, rate, given);
  REQUIRE(distance(Vector::Map(table.data(), 256), product(values.transpose(), given)) < 1e-10);
  REQUIRE(distance(terms.sums(states, rate, weights), product(values, flat)) < 1e-10);
  Matrix covariance = Matrix::Zero(size, size);
  terms.add_covariance(states, rate, weights, given, covariance);
  values.colwise() -= given;
  REQUIRE(distance(covariance, product(values * flat.asDiagonal(), values.transpose())) < 1e-10);
}

TEST_CASE("the inverse Hessian is minus the derivative of the terms in the dual variables") {
  Random random(33);
  Workers workers(2);
  const Hidden hidden = make_hidden_layer(3, 0, 3);
  Cohort cohort(20, 100, hidden, random, workers);
  const Objective objective(cohort.prepared.problem, workers);
  const StateGrid states = hidden->all_states();
  descend(objective, states, cohort.penalty, 1e-2, 100, cohort.start);
  const std::vector<Matrix> energies = objective.energies(cohort.start, states);
  const PartitionModel partition(objective, states, cohort.start, energies, energies);
  FeatureModels features(objective, cohort.penalty, cohort.start,
                         objective.evaluate(cohort.start, states), partition);
  const auto settled = [&](const Vector& duals) {
    for (int round = 0; round < 50; ++round) features.solve(duals);
    return features.solve(duals).terms;
  };
  const Index size = partition.terms().size();
  const Vector unmoved = settled(Vector::Zero(size));
  const Matrix inverse_hessian = features.inverse_hessian();
  const Vector roots = inverse_hessian.diagonal().cwiseSqrt();
  const auto free_weights = [&] {
    const Matrix weights = features.model(1).weights;
    return which(weights.size(), [&](Index at) {
      return weights(at) != 0 && -0.7 < weights(at) && weights(at) < 3;
    });
  };
  const Indices free = free_weights();
  for (Index term = 0; term < size; ++term) {
    // The response has a kink wherever a weight enters or leaves, so a difference must stay short
    // of the nearest one. Where that lies depends on the rounding of the start.
    double dual = 0;
    Vector moved;
    for (const double step : {1e-3, -1e-3, 3e-4, -3e-4, 1e-4, -1e-4}) {
      dual = step / roots[term];
      moved = settled(dual * Vector::Unit(size, term));
      if (free_weights() == free) break;
    }
    const Vector given = (unmoved - moved) / dual;
    REQUIRE(distance(given.cwiseQuotient(roots), inverse_hessian.col(term).cwiseQuotient(roots)) <
            0.002 * roots[term]);
  }
}

TEST_CASE("Newton steps alone come as near the minimum as the descent does, within the limits") {
  struct Setting {
    Index gaussian;
    Index lacking;
    Index most;
  };
  for (const auto& [gaussian, lacking, most] :
       {Setting{0, 0, 3}, Setting{0, 0, 2}, Setting{20, 0, 3}, Setting{20, 200, 3}}) {
    Random random(34);
    Workers workers(2);
    const Hidden hidden = make_hidden_layer(3, 0, most);
    Cohort cohort(gaussian, lacking, hidden, random, workers);
    const Objective objective(cohort.prepared.problem, workers);
    const StateGrid states = hidden->all_states();
    ElasticNet& penalty = cohort.penalty;
    descend(objective, states, penalty, 1e-4, 2000, cohort.start);
    penalty.l1 *= 1.2;
    const auto value = [&](const Model& model) {
      return objective.value(model, states) + penalty.value(model.weights);
    };

    Model stepped = cohort.start;
    Memory memory;
    const Task task{objective, penalty, {}, Unknowns::kAll, {1e-3, 100, false}, random, {}, states};
    const Outcome steps = newton_stage(task, memory, stepped).solution.outcome;
    Model descended = cohort.start;
    descend(objective, states, penalty, 1e-3, 2000, descended);
    Model best = descended;
    descend(objective, states, penalty, 1e-6, 2000, best);
    CAPTURE(gaussian);
    CAPTURE(lacking);
    CAPTURE(most);
    REQUIRE(steps.converged);
    REQUIRE(value(cohort.start) - value(best) > 0.01);
    // Both stop short of it where the objective is flat.
    REQUIRE(value(stepped) - value(best) < 2 * (value(descended) - value(best)) + 5e-5);
    REQUIRE(stepped.weights.minCoeff() >= -0.7);
    REQUIRE(stepped.weights.maxCoeff() <= 3);
  }
}
