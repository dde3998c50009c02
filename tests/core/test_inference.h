#include "core/inference/autoregressive.h"
#include "core/inference/gibbs.h"
#include "core/inference/partition.h"
#include "oracles.h"

TEST_CASE("every way to sum over the states gives log Z") {
  Random random(9);
  Workers workers(2);
  for (const Hidden& hidden : {make_hidden_layer(12, 0, 12), make_hidden_layer(12, 1, 4)}) {
    const Fitted fitted = random_fit(hidden, 5, 7, 0.2, random);
    const double expected = plain_log_partition(fitted);
    const auto by = [&](Summation summation) {
      return expectation_by(summation)
          .log_partition(fitted.marginal(0, workers), fitted.landmarks(), random, workers)
          .value;
    };
    REQUIRE(std::abs(by(Summation::kEnumerated) - expected) < 1e-10);
    REQUIRE(std::abs(by(Summation::kSampled) - expected) < 0.2);
    REQUIRE(std::abs(by(Summation::kAnnealed) - expected) < 0.05);
  }
}

TEST_CASE("units that share no feature are summed apart, under a cardinality limit too") {
  Random random(10);
  Workers workers(1);
  for (const Hidden& hidden : {make_hidden_layer(9, 0, 9), make_hidden_layer(9, 2, 4)}) {
    Fitted fitted = random_fit(hidden, 6, 6, 0.6, random);
    for (Index at = 0; at < fitted.model.weights.size(); ++at) {
      if (at % 9 == 8 || at % 9 % 3 != at / 9 % 4) fitted.model.weights(at) = 0;
    }
    REQUIRE(factorise(fitted).size() == 4);
    const LogPartitions found =
        log_partition(fitted, Vector::Zero(1), Likelihood::kAuto, random, workers);
    REQUIRE(std::abs(found.values[0] - plain_log_partition(fitted)) < 1e-10);
  }
}

TEST_CASE("annealing that misses the heaviest mode is corrected, and not called reliable") {
  Random random(11);
  Workers workers(2);
  // Each unit is costly alone, and all are cheap together.
  Fitted fitted = random_fit(make_hidden_layer(16, 0, 16), 0, 3, 0, random);
  fitted.model.weights.setConstant(20);
  fitted.model.visible_bias.setConstant(-250);
  fitted.model.hidden_bias.setConstant(-12);
  fitted.activity.setZero();
  const LogPartitions found =
      log_partition(fitted, Vector::Zero(1), Likelihood::kAnnealed, random, workers);
  REQUIRE(std::abs(found.values[0] - plain_log_partition(fitted)) < 1e-3);
  REQUIRE(!found.worst.is_reliable);
}

TEST_CASE("a chain keeps track of its energy, and climbs to a local maximum") {
  Random random(12);
  Workers workers(1);
  const Fitted fitted = random_fit(make_hidden_layer(10, 2, 5), 4, 30, 0.5, random);
  const Marginal marginal = fitted.marginal(0, workers);
  const auto energy_of = [&](const Vector& state) {
    return marginal.energy(StateGrid::listing(state, Vector::Zero(1)), workers)(0);
  };
  const LocalEnergy energy(marginal);
  GibbsChain chain(energy, every_state(10, 2, 5)[0]);
  for (int sweep = 0; sweep < 50; ++sweep) chain.sweep(0.2, Vector::Zero(10), random);
  chain.climb();
  REQUIRE(std::abs(chain.energy() - energy_of(chain.state())) < 1e-3);
  for (const Vector& state : every_state(10, 2, 5)) {
    if ((state - chain.state()).cwiseAbs().sum() == 1)
      REQUIRE(energy_of(state) < chain.energy() + 0.01);
  }
}

TEST_CASE("the proposal's chances sum to one over the allowed states, and its draws follow them") {
  Random random(13);
  Workers workers(2);
  constexpr Index kDraws = 20000;
  const Hidden hidden = make_hidden_layer(6, 2, 4);
  Matrix inputs(6, 500);
  for (Index at = 0; at < inputs.size(); ++at) inputs(at) = at % 2 == at / 6 % 2 ? 2 : -2;
  const Autoregressive proposal(*hidden, hidden->sample(inputs, random.split(), workers));
  const Matrix draws = proposal.sample(kDraws, 0.8, random.split(), workers);
  double total = 0;
  for (const Vector& state : every_state(6, 2, 4)) {
    const double chance = proposal.chances(state, proposal.inputs(state), 0.8)[0];
    const auto hits = ((draws.colwise() - state).cwiseAbs().colwise().sum().array() == 0).count();
    REQUIRE(std::abs(static_cast<double>(hits) / kDraws - chance) < 0.01);
    total += chance;
  }
  REQUIRE(std::abs(total - 1) < 1e-9);
}
