#include "core/visible/family.h"

#include <stdexcept>

#include "core/visible/binomial.h"
#include "core/visible/gaussian.h"

namespace rbmnet {
namespace {

Matrix theta_table(const Matrix& terms, Index feature, const StateGrid& states) {
  return states.table(Vector(terms.col(feature).head(states.units()))).array() +
         terms(states.units(), feature);
}

template <typename Kind>
const Family* instance() {
  static const Kind family{};
  return &family;
}

}  // namespace

const std::vector<const Family*>& all_families() {
  static const std::vector<const Family*> families{
      instance<Gaussian>(),
      instance<Binomial>(),
  };
  return families;
}

const Family& family_named(const std::string& name) {
  for (const Family* family : all_families()) {
    if (family->name() == name) return *family;
  }
  throw std::runtime_error("No family is called \"" + name + "\".");
}

void Family::to_cumulants(double* thetas, Index count) const {
  std::transform(thetas, thetas + count, thetas, [&](double theta) { return cumulant(theta); });
}

void Family::to_cumulants(float* thetas, Index count) const {
  std::transform(thetas, thetas + count, thetas,
                 [&](float theta) { return static_cast<float>(cumulant(theta)); });
}

void Family::to_means(double* thetas, Index count) const {
  std::transform(thetas, thetas + count, thetas, [&](double theta) { return mean(theta); });
}

void Family::to_variances(float* thetas, Index count) const {
  std::transform(thetas, thetas + count, thetas,
                 [&](float theta) { return static_cast<float>(variance(mean(theta))); });
}

void Family::add_cumulants(const Matrix& terms, const StateGrid& states, Matrix& table) const {
  for (Index feature = 0; feature < terms.cols(); ++feature) {
    Matrix thetas = theta_table(terms, feature, states);
    to_cumulants(thetas.data(), thetas.size());
    table += thetas;
  }
}

Matrix Family::expected_products(const Matrix& terms, const StateGrid& states,
                                 const Matrix& state_weights) const {
  Matrix by_low(states.low().cols(), terms.cols());
  Matrix by_high(states.high().cols(), terms.cols());
  for (Index feature = 0; feature < terms.cols(); ++feature) {
    Matrix means = theta_table(terms, feature, states);
    to_means(means.data(), means.size());
    means.array() *= state_weights.array();
    by_low.col(feature) = row_sums(means);
    by_high.col(feature) = column_sums(means);
  }
  return products_from(states, by_low, by_high);
}

Matrix Family::products_from(const StateGrid& states, const Matrix& by_low, const Matrix& by_high) {
  Matrix sums = Matrix::Zero(states.units() + 1, by_low.cols());
  add_times(states.low(), by_low, sums.topRows(states.low().rows()));
  add_times(states.high(), by_high, sums.middleRows(states.low().rows(), states.high().rows()));
  sums.row(states.units()) = column_sums(by_high);
  return sums;
}

}  // namespace rbmnet
