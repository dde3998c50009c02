// The hidden units given their inputs a: p(h | a) is proportional to exp(a'h) over the allowed
// states. Inputs are units x samples, finite and of any size.
#ifndef RBMNET_CORE_HIDDEN_LAYER_H
#define RBMNET_CORE_HIDDEN_LAYER_H

#include <memory>

#include "core/support/parallel.h"
#include "core/support/random.h"
#include "core/support/states.h"

namespace rbmnet {

struct Marginals {
  Matrix means;           // units x samples
  Vector log_normalizer;  // for each sample
};

class HiddenLayer {
 public:
  HiddenLayer(Index units, Index least, Index most, Index linear = 0)
      : units(units), least(least), most(most), linear(linear) {}
  virtual ~HiddenLayer() = default;

  // The last `linear` units are real numbers. Of the others, between `least` and `most` are on at
  // once, and only they have states to sum over.
  const Index units;
  const Index least;
  const Index most;
  const Index linear;

  Index binary_units() const { return units - linear; }
  // The layer of those alone.
  virtual const HiddenLayer& binary() const { return *this; }

  bool is_limited() const { return least > 0 || most < binary_units(); }
  bool allows(Index units_on) const { return least <= units_on && units_on <= most; }
  StateGrid all_states() const { return StateGrid::all(binary_units(), least, most); }
  double state_count() const { return count_states(binary_units(), least, most); }
  double enumeration_cost() const { return grid_cost(binary_units(), least, most); }
  // Halfway between the limits, so that some distribution has it as every unit's mean.
  double even_activity() const {
    return static_cast<double>(least + most) / static_cast<double>(2 * binary_units());
  }
  // Under a model in which the units have these means.
  Eigen::ArrayXd variances(const Vector& means) const {
    Eigen::ArrayXd result = means.array() * (1 - means.array());
    result.tail(linear).setOnes();
    return result;
  }

  Marginals marginals(const Matrix& inputs, Workers& workers) const;
  // Exact draws; sample n uses random.stream(n).
  Matrix sample(const Matrix& inputs, const Random& random, Workers& workers) const;
  // Cov(h | a) times each sample's direction, which is the derivative of the means along it.
  Matrix jacobian_product(const Matrix& inputs, const Matrix& directions, Workers& workers) const;
  // The same by a central difference of the means.
  Matrix difference_product(const Matrix& inputs, const Matrix& directions, Workers& workers) const;
  // The inputs that give these means, which must be attainable.
  Vector inputs_for(const Vector& means, Workers& workers) const;
  // The most probable allowed state.
  virtual Matrix mode(const Matrix& inputs) const = 0;

 private:
  friend class LinearLayer;  // which hands its binary units on

  // A kind of layer answers for one thread's share of the samples, in contiguous columns.
  virtual void set_marginals(const MatrixView& inputs, MatrixSlot means, double* log_normalizer,
                             Workers& workers) const = 0;
  // `values` holds a uniform number for each unit, or the directions, and receives the answer.
  virtual void draw(const MatrixView& inputs, MatrixSlot values, Workers& workers) const = 0;
  virtual void multiply_by_jacobian(const MatrixView& inputs, MatrixSlot values,
                                    Workers& workers) const = 0;
  // The work for each unit of a sample.
  virtual Index unit_cost() const = 0;

  void share_out(Index samples, Workers& workers, const std::function<void(Range)>& task) const;
};

using Hidden = std::shared_ptr<const HiddenLayer>;

Hidden make_hidden_layer(Index units, Index least, Index most, Index linear = 0);

}  // namespace rbmnet

#endif
