// A stack of machines unrolled into a feed-forward network.
#ifndef RBMNET_CORE_NETWORK_NETWORK_H
#define RBMNET_CORE_NETWORK_NETWORK_H

#include <vector>

#include "core/data/data.h"
#include "core/hidden/layer.h"

namespace rbmnet {

// Its link is bias + weights (input - center). The first layer's input is the z of a Data, which
// is centred already.
struct Layer {
  Matrix weights;  // units x inputs
  Vector bias;
  Vector center;
  // Its means are the layer's values. The output layer has none, and its values are its link.
  Hidden hidden;

  Matrix link(const Matrix& inputs, Workers& workers) const;
  Matrix link(const Data& data, Workers& workers) const;
  Matrix activate(const Matrix& link, Workers& workers) const;
  // Leaves the link as it was.
  void recenter(const Vector& new_center);
};

// For each layer, units x samples.
struct Activations {
  std::vector<Matrix> links;
  std::vector<Matrix> values;
};

struct Network {
  std::vector<Layer> layers;
  bool exact_jacobian = true;  // or else a central difference, under a cardinality limit

  Activations forward(const Data& data, Workers& workers) const;
  // The gradient in parameters(), from the one in the last layer's values.
  Vector backward(const Data& data, const Activations& activations, Matrix gradient,
                  Workers& workers) const;

  // Layer by layer, the weights and then the biases.
  Index size() const;
  Vector parameters() const;
  void set_parameters(const Vector& parameters);
};

}  // namespace rbmnet

#endif
