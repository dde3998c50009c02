// Normal features, each with a variance of its own.
#ifndef RBMNET_CORE_VISIBLE_GAUSSIAN_H
#define RBMNET_CORE_VISIBLE_GAUSSIAN_H

#include <cmath>

#include "core/visible/family.h"

namespace rbmnet {

class Gaussian final : public Family {
 public:
  std::string name() const override { return "gaussian"; }
  double lowest_value() const override { return -kInfinity; }
  double highest_value() const override { return kInfinity; }
  bool is_gaussian() const override { return true; }
  double cumulant(double theta) const override { return theta * theta / 2; }
  double mean(double theta) const override { return theta; }
  double link(double mean) const override { return mean; }
  double variance(double /*mean*/) const override { return 1; }
  double log_base(double /*value*/) const override { return 0; }
  double saturated(double value) const override { return value * value / 2; }
  double deviance(double value, double theta) const override { return std::pow(value - theta, 2); }
  double draw(double mean, double dispersion, Random& random) const override {
    return mean + std::sqrt(dispersion) * random.normal();
  }
};

}  // namespace rbmnet

#endif
