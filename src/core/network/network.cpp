#include "core/network/network.h"

namespace rbmnet {
namespace {

// Enough samples that a product with the layer's weights is worth a thread's while.
Index sample_grain(const Layer& layer) {
  constexpr Index kLeastSamples = 16;
  constexpr Index kProductsPerTask = 262144;
  return kLeastSamples + kProductsPerTask / layer.weights.size();
}

Matrix times_samples(const Matrix& weights, const Matrix& values, Index grain, Workers& workers) {
  Matrix product = Matrix::Zero(weights.rows(), values.cols());
  workers.for_ranges(values.cols(), grain, [&](Range part) {
    add_times(weights, values.middleCols(part.begin, part.size),
              product.middleCols(part.begin, part.size));
  });
  return product;
}

Matrix weight_gradient(const Layer& layer, const Matrix& link_gradient, const Matrix& inputs,
                       Workers& workers) {
  const Matrix zero = Matrix::Zero(layer.weights.rows(), layer.weights.cols());
  return workers.sum_ranges(inputs.cols(), sample_grain(layer), zero, [&](Range part, Matrix& sum) {
    add_times_t(link_gradient.middleCols(part.begin, part.size),
                inputs.middleCols(part.begin, part.size), sum);
  }) - times_t(row_sums(link_gradient), layer.center);
}

}  // namespace

Matrix Layer::link(const Matrix& inputs, Workers& workers) const {
  Matrix result = times_samples(weights, inputs, sample_grain(*this), workers);
  return shift_rows(std::move(result), bias - times(weights, center));
}

Matrix Layer::link(const Data& data, Workers& workers) const {
  Matrix result = data.project(weights, workers);
  return shift_rows(std::move(result), bias);
}

Matrix Layer::activate(const Matrix& link, Workers& workers) const {
  return hidden ? hidden->marginals(link, workers).means : link;
}

void Layer::recenter(const Vector& new_center) {
  bias += times(weights, new_center - center);
  center = new_center;
}

Activations Network::forward(const Data& data, Workers& workers) const {
  Activations result;
  for (const Layer& layer : layers) {
    result.links.push_back(result.values.empty() ? layer.link(data, workers)
                                                 : layer.link(result.values.back(), workers));
    result.values.push_back(layer.activate(result.links.back(), workers));
  }
  return result;
}

Vector Network::backward(const Data& data, const Activations& activations, Matrix gradient,
                         Workers& workers) const {
  Network slopes = *this;
  for (Index depth = length(layers) - 1; depth >= 0; --depth) {
    const Layer& layer = layers[depth];
    const Matrix& link = activations.links[depth];
    if (layer.hidden) {
      gradient = exact_jacobian || !layer.hidden->is_limited()
                     ? layer.hidden->jacobian_product(link, gradient, workers)
                     : layer.hidden->difference_product(link, gradient, workers);
    }
    Layer& slope = slopes.layers[depth];
    slope.bias = row_sums(gradient);
    if (depth == 0) {
      slope.weights = data.correlate(gradient, workers);
    } else {
      slope.weights = weight_gradient(layer, gradient, activations.values[depth - 1], workers);
      gradient = times_samples(layer.weights.transpose(), gradient, sample_grain(layer), workers);
    }
  }
  return slopes.parameters();
}

Index Network::size() const {
  Index total = 0;
  for (const Layer& layer : layers) total += layer.weights.size() + layer.bias.size();
  return total;
}

Vector Network::parameters() const {
  Vector flat(size());
  double* next = flat.data();
  for (const Layer& layer : layers) {
    next = std::copy_n(layer.weights.data(), layer.weights.size(), next);
    next = std::copy_n(layer.bias.data(), layer.bias.size(), next);
  }
  return flat;
}

void Network::set_parameters(const Vector& parameters) {
  const double* next = parameters.data();
  for (Layer& layer : layers) {
    std::copy_n(next, layer.weights.size(), layer.weights.data());
    next += layer.weights.size();
    std::copy_n(next, layer.bias.size(), layer.bias.data());
    next += layer.bias.size();
  }
}

}  // namespace rbmnet
