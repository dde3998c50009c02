#include "core/data/data.h"
#include "oracles.h"

TEST_CASE("products with the data are those with z, however it is stored") {
  Random random(5);
  Workers workers(2);
  const Index samples = 61;
  const Index features = 250;
  for (const double density : {0.1, 0.9}) {
    Matrix x = normals(samples, features, random);
    std::vector<double> values;
    std::vector<int> rows;
    std::vector<int> starts{0};
    for (Index at = 0; at < x.size(); ++at) {
      x(at) = random.uniform() > density ? 0 : at % 37 == 0 ? kNotANumber : x(at);
      if (x(at) != 0) values.push_back(x(at)), rows.push_back(static_cast<int>(at % samples));
      if ((at + 1) % samples == 0) starts.push_back(static_cast<int>(rows.size()));
    }
    const Vector center = normals(features, 1, random);
    const Matrix z = x.array().isNaN().select(0, (x.rowwise() - center.transpose()) / 2);
    const Matrix weights = normals(3, features, random);
    const Matrix activations = normals(3, samples, random);
    for (const Columns& columns : {Columns{x.data(), nullptr, nullptr, {}},
                                   Columns{values.data(), starts.data(), rows.data(), {}}}) {
      Data data({{{0, features}, false}}, {columns}, Vector::Ones(samples), {});
      data.standardize(center, Vector::Constant(features, 2));
      data.make_working_copy(true, workers);
      REQUIRE(data.has_singles(0) == (density > 0.5));
      for (const Precision precision : {Precision::kDouble, Precision::kSingle}) {
        const double within = precision == Precision::kDouble ? 1e-11 : 1e-4;
        REQUIRE(distance(data.project(weights, workers, precision),
                         product(weights, z.transpose())) < within);
        REQUIRE(distance(data.correlate(activations, workers, precision), product(activations, z)) <
                within);
      }
    }
  }
}
