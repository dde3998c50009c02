#include "core/inference/factorised.h"

#include <map>
#include <utility>

#include "core/inference/enumerated.h"

namespace rbmnet {

double Fitted::enumeration_cost() const {
  constexpr double kStateCost = 40;  // in states of one feature that is not Gaussian
  const auto has_weights = [&](Index feature) { return model.uses(feature); };
  const auto summed =
      std::count_if(visible.all.non_gaussian.begin(), visible.all.non_gaussian.end(), has_weights);
  return hidden->state_count() * (static_cast<double>(summed) + kStateCost);
}

std::vector<Fitted> factorise(const Fitted& fitted) {
  const Model& model = fitted.model;
  Indices parent = first_indices(model.units());
  const auto root = [&](Index unit) {
    while (parent[unit] != unit) unit = parent[unit] = parent[parent[unit]];
    return unit;
  };
  Indices owner(model.features(), 0);
  Index apart = model.units();
  for (Index i = 0; i < model.features() && apart > 1; ++i) {
    const Indices units = nonzero_places(model.weights.col(i));
    for (const Index unit : units) {
      const Index joined = root(owner[i] = units[0]);
      if (std::exchange(parent[root(unit)], joined) != joined) --apart;
    }
  }
  std::map<Index, std::pair<Indices, Indices>> groups;
  for (Index unit = 0; unit < model.units(); ++unit) groups[root(unit)].first.push_back(unit);
  if (groups.size() == 1) return {fitted};
  for (Index i = 0; i < model.features(); ++i) {
    if (model.variance[i] > 0) groups[root(owner[i])].second.push_back(i);
  }
  std::vector<Fitted> factors;
  for (const auto& [label, group] : groups) {
    const auto& [units, features] = group;
    const Index binary = length(model.binary_among(units));
    factors.push_back({model.subset(features).given(units, Vector::Zero(model.units())),
                       fitted.visible.subset(features),
                       make_hidden_layer(length(units), 0, std::min(binary, fitted.hidden->most),
                                         length(units) - binary),
                       pick(fitted.activity, units)});
  }
  return factors;
}

// Each factor is a polynomial in the number of units on, and the whole is their product.
double log_partition_of_factors(const std::vector<Fitted>& factors, const HiddenLayer& whole,
                                double offset, Workers& workers) {
  Vector product = Vector::Constant(whole.most + 1, -kInfinity);
  product[0] = 0;
  for (const Fitted& factor : factors) {
    const Vector own = log_partition_by_count(factor.marginal(offset, workers), workers);
    for (Index count = whole.most; count >= 0; --count) {
      product[count] += own[0];
      for (Index on = 1; on <= std::min(count, own.size() - 1); ++on) {
        product[count] = log_add_exp(product[count], product[count - on] + own[on]);
      }
    }
  }
  return log_sum_exp(product.tail(whole.most + 1 - whole.least));
}

}  // namespace rbmnet
