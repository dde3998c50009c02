#include "core/data/data.h"
#include "core/kernels/cd.h"
#include "core/kernels/packed.h"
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

TEST_CASE("a dense x is projected as it is stored, in part, and for chosen samples") {
  Random random(9);
  Workers workers(2);
  const Index samples = 900;
  const Index features = kPanelWidth + 7;
  const Matrix x = normals(samples, features, random);
  const Matrix weights = normals(7, features, random);
  const Matrix expected = product(weights, x.transpose());
  Data data({{{0, features}, false}}, {{x.data(), nullptr, nullptr, {}}}, Vector::Ones(samples),
            {});
  data.make_working_copy(true, workers);
  REQUIRE(distance(data.project(weights, workers), expected) < 1e-11);
  for (const Indices& some : {Indices{3, 4, 5}, Indices{3, 5, 6}}) {
    const Matrix own = pick_columns(weights, some);
    REQUIRE(distance(data.subset(some, workers).project(own, workers),
                     product(own, pick_columns(x, some).transpose())) < 1e-11);
  }

  Data::PackedTables packed(2);
  for (Index at = 0; at < 2; ++at) {
    const Index first = at * kPanelWidth;
    const Index count = std::min(kPanelWidth, features - first);
    packed[at].setZero(packed_length(count), weights.rows());
    packed[at].topRows(count) = weights.middleCols(first, count).transpose().cast<float>();
  }
  REQUIRE(distance(data.project(packed, workers), expected) < 1e-4);
}

TEST_CASE("neighbours are missing together where they lack the same rows, and nowhere else") {
  const std::vector<std::vector<int>> lacking{{}, {}, {1, 3}, {1, 3}, {1, 2}, {1}, {}, {1}, {1}};
  const Index features = length(lacking);
  Matrix x = Matrix::Ones(5, features);
  for (Index feature = 0; feature < features; ++feature) {
    for (const int row : lacking[feature]) x(row, feature) = kNotANumber;
  }
  const Data data({{{0, features}, false}}, {{x.data(), nullptr, nullptr, {}}}, Vector::Ones(5),
                  {});
  for (Index feature = 0; feature < features; ++feature) {
    REQUIRE(data.missing_rows(feature) == lacking[feature]);
    if (feature == 0) continue;
    REQUIRE(data.are_missing_together(feature - 1, feature) ==
            (lacking[feature - 1] == lacking[feature]));
  }
}

TEST_CASE("sparse products of unstandardised values hold in both precisions, at any height") {
  Random random(6);
  Workers workers(2);
  const Index samples = 45;
  const Index features = 70;
  Matrix x(samples, features);
  for (Index at = 0; at < x.size(); ++at) x(at) = random.uniform() < 0.2 ? random.uniform() : 0;
  Data data({{{0, features}, false}}, {{x.data(), nullptr, nullptr, {}}}, Vector::Ones(samples),
            {});
  data.make_working_copy(true, workers);
  for (const Index units : {1, 16, 17, 40}) {
    const Matrix weights = normals(units, features, random);
    const Matrix activations = normals(units, samples, random);
    for (const Precision precision : {Precision::kDouble, Precision::kSingle}) {
      const double within = precision == Precision::kDouble ? 1e-12 : 1e-5;
      REQUIRE(distance(data.project(weights, workers, precision), product(weights, x.transpose())) <
              within);
      REQUIRE(distance(data.correlate(activations, workers, precision), product(activations, x)) <
              within);
    }
  }
}

TEST_CASE("a bitmap adds each feature's column to the rows where it is one, and to no others") {
  Random random(7);
  const Index height = 2 * kPadding;
  for (const Index rows : {1, 64, 65, 130}) {
    for (const Index features : {Index{5}, kTileWidth}) {
      const Index words = words_for(rows);
      std::vector<std::uint64_t> bits(features * words);
      Matrix x = Matrix::Zero(features, rows);
      for (Index feature = 0; feature < features; ++feature) {
        for (Index row = 0; row < rows; ++row) {
          if (random.uniform() > 0.3) continue;
          x(feature, row) = 1;
          bits[feature * words + row / kWordBits] |= std::uint64_t{1} << row % kWordBits;
        }
      }
      const Eigen::MatrixXf weights = normals(height, features, random).cast<float>();
      Eigen::MatrixXf sums = Eigen::MatrixXf::Zero(height, rows);
      add_to_rows(Bitmap{bits.data(), features, words}, weights.data(), height, sums.data());
      REQUIRE(distance(sums.cast<double>(), product(weights.cast<double>(), x)) < 1e-4);
    }
  }
}
