#include "core/penalty/activity.h"
#include "oracles.h"

TEST_CASE("each family's mean and variance are the derivatives of its cumulant") {
  const double step = 1e-4;
  for (const Family* family : all_families()) {
    for (const double theta : {-3.0, 0.2, 2.0}) {
      const double mean = family->mean(theta);
      REQUIRE(mean == Approx((family->cumulant(theta + step) - family->cumulant(theta - step)) /
                             (2 * step)));
      REQUIRE(family->variance(mean) ==
              Approx((family->mean(theta + step) - family->mean(theta - step)) / (2 * step)));
      REQUIRE(family->link(mean) == Approx(theta));
      REQUIRE(family->saturated(mean) == Approx(theta * mean - family->cumulant(theta)));
      Random random(6);
      double total = 0;
      for (int draw = 0; draw < 10000; ++draw) total += family->draw(mean, 1, random);
      REQUIRE(std::abs(total / 10000 - mean) < 4 * std::sqrt(family->variance(mean) / 10000));
    }
  }
}

TEST_CASE("a family's sums over states are those of its scalar functions, for any weights") {
  Random random(7);
  for (const Family* family : all_families()) {
    for (const double sd : {0.5, 30.0, 400.0}) {
      for (const StateGrid& states : {StateGrid::all(6, 0, 6), StateGrid::all(9, 1, 2)}) {
        const Index units = states.units();
        const Matrix terms = normals(units + 1, 70, random, sd);
        const Matrix chances = normals(states.low().cols(), states.high().cols(), random);
        Matrix table = states.zeros();
        Matrix products = Matrix::Zero(units + 1, 70);
        for (Index at = 0; at < states.size(); ++at) {
          Vector state = Vector::Ones(units + 1);
          state.head(units) = states.state(at);
          for (Index i = 0; i < 70; ++i) {
            table(at) += family->cumulant(terms.col(i).dot(state));
            products.col(i) += chances(at) * family->mean(terms.col(i).dot(state)) * state;
          }
        }
        Matrix found = states.zeros();
        family->add_cumulants(terms, states, found);
        REQUIRE(distance(found, table) < 1e-11 * table.norm());
        REQUIRE(distance(family->expected_products(terms, states, chances), products) <
                1e-11 * products.norm());
      }
    }
  }
}

TEST_CASE("sums over features with few weights are those of a visit to every state") {
  Random random(9);
  Workers workers(2);
  for (const Index units : {3, 8, 13}) {
    for (const double sd : {0.5, 30.0, 1e6}) {
      Fitted fitted = random_fit(make_hidden_layer(units, 0, units), 0, 90, sd, random);
      Matrix& weights = fitted.model.weights;
      for (Index at = 0; at < weights.size(); ++at) {
        if (random.uniform() * static_cast<double>(weights.size()) > at) weights(at) = 0;
      }
      const StateGrid states = StateGrid::all(units, 0, units);
      Matrix chances = normals(states.low().cols(), states.high().cols(), random);
      normalize_log_weights(chances);
      Matrix terms(units + 1, 90);
      terms << weights, fitted.model.visible_bias.transpose();
      const Family& family = fitted.visible.family(0);
      Matrix table = states.zeros();
      family.add_cumulants(terms, states, table);
      const Matrix products = family.expected_products(terms, states, chances);

      const Machine machine{fitted.model, fitted.visible, 0};
      const Matrix found =
          non_gaussian_energy(machine, fitted.visible.all.non_gaussian, states, workers);
      REQUIRE((found.array() / table.array() - 1).abs().maxCoeff() < 1e-11);
      Statistics sums(units, 90);
      add_non_gaussian_statistics({machine}, fitted.visible.all.non_gaussian, states, {chances},
                                  sums, workers);
      REQUIRE(distance(sums.vh, products.topRows(units)) < 1e-12);
      REQUIRE(distance(sums.v, products.row(units).transpose()) < 1e-12);
    }
  }
}

TEST_CASE("hidden layers agree with enumeration") {
  Random random(8);
  Workers workers(1);
  for (const Hidden& layer :
       {make_hidden_layer(7, 0, 7), make_hidden_layer(7, 0, 2), make_hidden_layer(7, 3, 4)}) {
    const Vector inputs = normals(7, 1, random, 2);
    const Vector direction = normals(7, 1, random);
    double total = 0;
    double best = -kInfinity;
    Vector means = Vector::Zero(7);
    Vector tilted = means;
    for (const Vector& state : every_state(7, layer->least, layer->most)) {
      const double weight = std::exp(inputs.dot(state));
      total += weight;
      means += weight * state;
      tilted += weight * state.dot(direction) * state;
      best = std::max(best, inputs.dot(state));
    }
    means /= total;
    REQUIRE(layer->marginals(inputs, workers).log_normalizer[0] == Approx(std::log(total)));
    REQUIRE(distance(layer->marginals(inputs, workers).means, means) < 1e-12);
    REQUIRE(distance(layer->jacobian_product(inputs, direction, workers),
                     tilted / total - means.dot(direction) * means) < 1e-12);
    REQUIRE(inputs.dot(layer->mode(inputs).col(0)) == Approx(best));
    REQUIRE(distance(layer->sample(inputs.replicate(1, 10000), random, workers).rowwise().mean(),
                     means) < 0.02);
  }
}

TEST_CASE("the activity penalty has the derivatives that it states") {
  const Sparsity penalty = make_sparsity(0.2, 30);
  const Vector at = Vector::Constant(1, 0.35);
  const Vector step = Vector::Constant(1, 1e-5);
  REQUIRE(penalty->value(at) ==
          Approx(30 * (0.2 * std::log(0.2 / 0.35) + 0.8 * std::log(0.8 / 0.65))));
  REQUIRE(penalty->slope(at)[0] ==
          Approx((penalty->value(at + step) - penalty->value(at - step)) / 2e-5));
  REQUIRE(penalty->curvature(at)[0] ==
          Approx((penalty->slope(at + step) - penalty->slope(at - step))[0] / 2e-5));
  REQUIRE(penalty->slope(at)[0] == Approx(0.15 * penalty->secant(at)[0]));
}

TEST_CASE("linear units are standard normal about their inputs, beside any binary layer") {
  Random random(10);
  Workers workers(1);
  const Hidden layer = make_hidden_layer(5, 0, 1, 2);
  const Matrix inputs = normals(5, 1, random);
  const Marginals all = layer->marginals(inputs, workers);
  const Marginals binary = make_hidden_layer(3, 0, 1)->marginals(inputs.topRows(3), workers);
  REQUIRE(distance(all.means.topRows(3), binary.means) < 1e-12);
  REQUIRE(distance(all.means.bottomRows(2), inputs.bottomRows(2)) < 1e-12);
  REQUIRE(std::abs(all.log_normalizer[0] - binary.log_normalizer[0] - std::log(kTwoPi) -
                   inputs.bottomRows(2).squaredNorm() / 2) < 1e-12);
  const Matrix draws = layer->sample(inputs.replicate(1, 20000), random, workers);
  const Eigen::ArrayXd noise = draws.row(4).array() - inputs(4);
  REQUIRE(std::abs(noise.mean()) < 0.03);
  REQUIRE(std::abs(noise.square().mean() - 1) < 0.04);
}
