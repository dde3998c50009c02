// The distribution of a feature given the hidden units: an exponential family with density
// exp((theta v - cumulant(theta)) / dispersion) * base(v), where theta = bias + dispersion * w'h.
#ifndef RBMNET_CORE_VISIBLE_FAMILY_H
#define RBMNET_CORE_VISIBLE_FAMILY_H

#include <string>
#include <vector>

#include "core/support/random.h"
#include "core/support/states.h"

namespace rbmnet {

class Family {
 public:
  virtual ~Family() = default;

  // As R's `family` argument spells it.
  virtual std::string name() const = 0;
  virtual double lowest_value() const { return 0; }
  virtual double highest_value() const = 0;
  // Gaussian features alone are standardised and have a dispersion other than one. Their part of
  // log p(h) is quadratic, which the solvers exploit.
  virtual bool is_gaussian() const { return false; }
  // Contrastive divergence draws the values of such a family as bits.
  virtual bool is_bernoulli() const { return false; }

  virtual double cumulant(double theta) const = 0;
  virtual double mean(double theta) const = 0;
  // The inverse of mean(), and the derivative of mean() at a given mean.
  virtual double link(double mean) const = 0;
  virtual double variance(double mean) const = 0;
  virtual double draw(double mean, double dispersion, Random& random) const = 0;
  // The largest theta v - cumulant(theta), and log base(v). Both must be zero at v = 0, so that
  // sums over sparse data can skip the zeros. The second is not asked of a Gaussian family.
  virtual double saturated(double value) const = 0;
  virtual double log_base(double value) const = 0;
  // One observation of this value is the prior that keeps a bias finite. It lies inside the range.
  virtual double prior_value() const { return 0.5; }

  // The others follow from those, and are overridden only for speed or accuracy.
  virtual double deviance(double value, double theta) const {
    return 2 * (saturated(value) - theta * value + cumulant(theta));
  }
  virtual void to_cumulants(double* thetas, Index count) const;
  virtual void to_cumulants(float* thetas, Index count) const;
  virtual void to_means(double* thetas, Index count) const;
  // `count` is a packed length.
  virtual void to_variances(float* thetas, Index count) const;

  // A column of `terms` holds a feature's weights and then its bias.
  // Adds the features' cumulants in each state to a table.
  virtual void add_cumulants(const Matrix& terms, const StateGrid& states, Matrix& table) const;
  // The sums of v h and then of v, in the shape of `terms`, under a weight for each state.
  virtual Matrix expected_products(const Matrix& terms, const StateGrid& states,
                                   const Matrix& state_weights) const;

 protected:
  // expected_products() from the row and column sums of each feature's table of weighted means.
  static Matrix products_from(const StateGrid& states, const Matrix& by_low, const Matrix& by_high);
};

const std::vector<const Family*>& all_families();

// Throws if there is none.
const Family& family_named(const std::string& name);

}  // namespace rbmnet

#endif
