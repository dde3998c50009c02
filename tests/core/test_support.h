#include <stdexcept>

#include "core/support/quadrature.h"
#include "core/support/quasi_newton.h"
#include "core/support/tilting.h"
#include "oracles.h"

TEST_CASE("products agree with Eigen's, at every edge of a tile") {
  Random random(1);
  for (const Index size : {1, 3, 8, 13, 37, 300}) {
    const Matrix left = normals(size % 41, size, random);
    const Matrix right = normals(size, size % 11, random);
    REQUIRE(distance(times(left, right), product(left, right)) < 1e-11);
    REQUIRE(distance(times_t(left, left), product(left, left.transpose())) < 1e-11);
  }
}

TEST_CASE("a unit's strength is its weighted sum of squares, whatever the number of units") {
  Random random(9);
  for (const Index units : {1, 3, 8, 10, 17}) {
    for (const Index features : {0, 1, 2, 50}) {
      Model model;
      model.weights = normals(units, features, random);
      model.variance = normals(features, 1, random).cwiseAbs();
      REQUIRE(distance(model.unit_strength(), product(model.weights.cwiseAbs2(), model.variance)) <
              1e-12);
    }
  }
}

TEST_CASE("symmetric systems are solved, definite or singular, and the indefinite are told") {
  Random random(8);
  for (const Index size : {1, 2, 9, 33, 70}) {
    for (const Index rank : {size + 5, size / 2 + 1}) {
      const Matrix half = normals(size, rank, random);
      const Matrix gram = product(half, half.transpose());
      const Matrix right_sides = product(gram, normals(size, 3, random));
      REQUIRE(distance(product(gram, solve_symmetric(gram, right_sides)), right_sides) < 1e-8);
      const Matrix shift = 1e-6 * Matrix::Identity(size, size);
      REQUIRE(is_positive_definite(gram + shift));
      REQUIRE(is_positive_definite(gram - shift) == (rank >= size));
    }
  }
  REQUIRE(!is_positive_definite(Matrix::Constant(2, 2, kNotANumber)));
}

TEST_CASE("sums do not depend on the number of threads, and a task's exception comes out") {
  const auto total = [](int threads) {
    return Workers(threads).sum_ranges(
        10007, 7, 0.0, [](Range part, double& sum) { sum += std::sin(part.begin * part.size); });
  };
  REQUIRE(total(1) == total(2));
  const auto fail = [](Index at) {
    if (at == 5) throw std::runtime_error("five");
  };
  REQUIRE_THROWS_WITH(Workers(2).run(9, fail), "five");
}

TEST_CASE("the quadrature rule has the moments and the extremes of its values") {
  Random random(2);
  const Vector values = normals(200, 1, random);
  const Quadrature rule = summarize_values(values, Vector::Constant(200, 0.005), 6);
  for (int power = 0; power < 10; ++power) {
    REQUIRE(rule.weights.dot(rule.nodes.array().pow(power).matrix()) ==
            Approx(values.array().pow(power).mean()));
  }
  REQUIRE(rule.nodes.maxCoeff() == Approx(values.maxCoeff()));
}

TEST_CASE("grids cover each allowed state once") {
  for (const auto& [units, least, most] :
       {std::array<Index, 3>{5, 0, 5}, {7, 2, 3}, {17, 0, 17}, {18, 3, 6}}) {
    Random random(3);
    const Vector field = normals(units, 1, random);
    double expected = 0;
    for (const Vector& state : every_state(units, least, most))
      expected += std::exp(field.dot(state));
    double found = 0;
    for_each_grid(units, least, most, [&](const StateGrid& grid) {
      found += std::exp(log_sum_exp(grid.table(field) + grid.log_weights()));
    });
    REQUIRE(found == Approx(expected).epsilon(1e-10));
  }
}

TEST_CASE("tables and moments of a grid or a list are those of its states, one by one") {
  Random random(6);
  for (const StateGrid& states : {StateGrid::all(7, 0, 7), StateGrid::all(20, 0, 3),
                                  StateGrid::all(12, 1, 2), StateGrid::all(9, 0, 1)}) {
    const Index units = states.units();
    const Matrix half = normals(units, units, random);
    Quadratic quadratic(units);
    quadratic.constant = 2;
    quadratic.field = normals(units, 1, random);
    quadratic.coupling = half + half.transpose();
    quadratic.coupling.diagonal().setZero();
    const Matrix weights = normals(states.low().cols(), states.high().cols(), random);
    Matrix table = states.zeros();
    Matrix second = 0 * half;
    for (Index at = 0; at < states.size(); ++at) {
      const Vector state = states.state(at);
      table(at) = 2 + state.dot(quadratic.field + product(quadratic.coupling, state) / 2);
      second += weights(at) * product(state, state.transpose());
    }
    REQUIRE(distance(states.table(quadratic), table) < 1e-10);
    REQUIRE(distance(states.moments(weights).second, second) < 1e-10);
    REQUIRE(distance(states.moments(weights).first, second.diagonal()) < 1e-10);
  }
}

TEST_CASE("tilted distributions have the sums of their own tables") {
  Random random(5);
  for (const StateGrid& states : {StateGrid::all(7, 0, 7), StateGrid::all(12, 1, 2)}) {
    const Matrix shared =
        normals(states.low().cols(), states.high().cols(), random, 100) + states.log_weights();
    const Matrix fields = normals(states.units(), 40, random, 17).array() + 300;
    const Vector share = normals(40, 1, random).cwiseAbs();
    const Tilting tilting(states, shared, fields);
    Matrix means = 0 * fields;
    Vector log_normalizers(40);
    Matrix pooled = states.zeros();
    for (Index at = 0; at < 40; ++at) {
      if (!tilting.reaches(at)) continue;
      tilting.add({at}, share, means, log_normalizers, pooled);
      Matrix chances = shared + states.table(Vector(fields.col(at)));
      REQUIRE(std::abs(log_normalizers[at] - normalize_log_weights(chances)) < 1e-10);
      REQUIRE(distance(means.col(at), states.first_moment(chances)) < 1e-10);
      pooled -= share[at] * chances;
    }
    REQUIRE(!means.isZero(0));
    REQUIRE(pooled.isZero(1e-10));
  }
}

TEST_CASE("quasi-Newton steps reach the minimum that coordinate descent finds") {
  Random random(4);
  Workers workers(1);
  const Matrix design = normals(80, 60, random, 0.12);
  const Matrix gram = product(design.transpose(), design);
  const Vector linear = normals(60, 1, random, 0.5);
  Vector expected = Vector::Zero(60);
  for (int step = 0; step < 60 * 500; ++step) {
    const Index at = step % 60;
    const double pull = linear[at] - gram.col(at).dot(expected) + gram(at, at) * expected[at];
    expected[at] = std::clamp(
        std::copysign(std::max(std::abs(pull) - 0.2, 0.0), pull) / gram(at, at), -0.5, 2.0);
  }
  const auto smooth = [&](const Vector& point, Vector& gradient) {
    gradient = product(gram, point) - linear;
    return point.dot(gradient - linear) / 2;
  };
  const Vector ones = Vector::Ones(60);
  for (const bool stays_sparse : {false, true}) {
    const Composite function{
        smooth, 0.2 * ones, -0.5 * ones, 2 * ones, ones, [](const auto&, auto&) {}, stays_sparse};
    QuasiNewton search(function, {0 * ones, -linear, 0}, workers);
    search.step();
    REQUIRE(((search.point().position.array() != 0).count() <= 32) == stays_sparse);
    for (int step = 0; step < 500 && search.slopes().norm() > 1e-9; ++step) search.step();
    REQUIRE(distance(search.point().position, expected) < 1e-6);
    REQUIRE(zero_places(search.point().position) == zero_places(expected));
  }
}

TEST_CASE("quasi-Newton steps stay in a narrow valley while variables stop at zero") {
  Random random(5);
  Workers workers(1);
  const Matrix design = normals(80, 60, random, 0.12);
  const Matrix gram = product(design.transpose(), design);
  const Vector linear = normals(60, 1, random, 0.5);
  const Vector wall = normals(60, 1, random, 30);
  double highest = 0;
  const auto smooth = [&](const Vector& point, Vector& gradient) {
    highest = std::max(highest, std::pow(wall.dot(point), 2) / 2);
    gradient = product(gram, point) - linear + wall.dot(point) * wall;
    return point.dot(gradient - linear) / 2;
  };
  const auto divide = [&](const Eigen::VectorXf& free, Eigen::MatrixXf& columns) {
    const Vector own = wall.cwiseProduct(free.cast<double>());
    for (Index at = 0; at < columns.cols(); ++at) {
      const double force = wall.dot(columns.col(at).cast<double>()) / (1 + own.squaredNorm());
      columns.col(at) -= (force * own).cast<float>();
    }
  };
  const Vector ones = Vector::Ones(60);
  const Composite function{smooth, 0.2 * ones, -9 * ones, 9 * ones, ones, divide, false, true};
  QuasiNewton search(function, {0 * ones, -linear, 0}, workers);
  for (int step = 0; step < 100; ++step) search.step();

  const Vector& position = search.point().position;
  Vector gradient;
  smooth(position, gradient);
  REQUIRE((position.array() == 0).count() > 5);
  for (Index at = 0; at < 60; ++at) {
    REQUIRE((position[at] == 0 ? std::abs(gradient[at]) - 0.2
                               : std::abs(gradient[at] + std::copysign(0.2, position[at]))) < 1e-5);
  }
  // No trial climbed the sides by as much as the whole descent gains.
  REQUIRE(highest < -search.value());
}
