#include "core/support/quadrature.h"

#include <cmath>
#include <map>

namespace rbmnet {
namespace {

// The recurrence of the values' orthogonal polynomials, as a tridiagonal matrix.
Matrix jacobi_matrix(const Vector& values, const Vector& share, Index size) {
  Matrix jacobi = Matrix::Zero(size, size);
  Matrix basis(values.size(), size);
  basis.col(0) = share.cwiseSqrt();
  for (Index degree = 0; degree < size; ++degree) {
    Vector next = values.cwiseProduct(basis.col(degree));
    jacobi(degree, degree) = next.dot(basis.col(degree));
    if (degree + 1 == size) break;
    for (Index earlier = degree; earlier >= 0; --earlier) {
      next -= next.dot(basis.col(earlier)) * basis.col(earlier);
    }
    jacobi(degree, degree + 1) = jacobi(degree + 1, degree) = next.norm();
    basis.col(degree + 1) = next.normalized();
  }
  return jacobi;
}

// Alters the last row so that `low` and `high` become eigenvalues.
Quadrature lobatto_rule(Matrix jacobi, double low, double high) {
  const Index last = jacobi.rows() - 1;
  const Spectrum inner = symmetric_spectrum(jacobi.topLeftCorner(last, last));
  const auto resolvent = [&](double end) {
    return sum_of(last, [&](Index at) {
      return square(inner.vectors(last - 1, at)) /
             std::max(std::abs(inner.values[at] - end), 1e-12);
    });
  };
  const double link = (high - low) / (resolvent(low) + resolvent(high));
  jacobi(last, last) = low + link * resolvent(low);
  jacobi(last, last - 1) = jacobi(last - 1, last) = std::sqrt(link);
  const Spectrum rule = symmetric_spectrum(jacobi);
  return {rule.values, rule.vectors.row(0).transpose().cwiseAbs2()};
}

}  // namespace

Quadrature summarize_values(const Vector& values, const Vector& share, Index count) {
  if (values.size() == 0) return {};
  constexpr double kResolution = 0x1p-30;
  std::map<double, double> distinct;
  for (Index at = 0; at < values.size(); ++at) {
    distinct[std::round(values[at] / kResolution) * kResolution] += share[at];
  }
  if (length(distinct) > count) {
    return lobatto_rule(jacobi_matrix(values, share, count), values.minCoeff(), values.maxCoeff());
  }
  Quadrature rule{Vector(length(distinct)), Vector(length(distinct))};
  Index at = 0;
  for (const auto& [value, weight] : distinct) {
    rule.nodes[at] = value;
    rule.weights[at++] = weight;
  }
  return rule;
}

}  // namespace rbmnet
