#include "core/solvers/newton/feature_models.h"

#include <cmath>

#include "core/kernels/grams.h"
#include "core/kernels/product.h"
#include "core/solvers/packing.h"

namespace rbmnet {
namespace {

constexpr int kGramSweeps = 6;
// The curvature of an exponential changes over a step of about one. Adding this much of each slope
// to it keeps the steps short, and vanishes at the minimum.
constexpr float kSlopeDamping = 0.5F;
// Of each diagonal, for the rounding of single precision.
constexpr float kGramRidge = 1e-4F;
constexpr double kInverseRidge = 1e-5;
constexpr double kLeastInverse = 1e-12;
// The hidden biases have no curvature but that of log Z, so they get a token amount.
constexpr double kHiddenCurvature = 1e-4;
// A unit may be on only in samples that lack a feature, so those keep this share of their weight.
constexpr double kMissingShare = 0.2;
constexpr double kMostPrecisionChange = 0.75;  // downwards, so that it stays positive

// Adds left * right to `total`.
void add_product(const Table<float>& left, Index depth, const Table<float>& right,
                 Table<float>& total) {
  multiply(Product<float>{left.rows(), right.cols(), depth, left.data(), left.rows(), right.data(),
                          1, right.rows(), total.data(), total.rows(), true});
}

// total's column += factor * a's column * b's column
void add_columns(float factor, const float* a, const float* b, Index rows, float* total) {
  using Column = Eigen::Map<const Eigen::ArrayXf>;
  Eigen::Map<Eigen::ArrayXf>(total, rows) += factor * Column(a, rows) * Column(b, rows);
}

Packed<float> columns_of(const Table<float>& table, Index count) {
  return {table.data(), table.rows(), count};
}

}  // namespace

FeatureModels::FeatureModels(const Objective& objective, const ElasticNet& penalty,
                             const Model& origin, const Evaluation& at_origin,
                             const PartitionModel& partition)
    : objective_(objective),
      penalty_(penalty),
      origin_(origin),
      terms_(partition.terms()),
      units_(origin.units()),
      hidden_slopes_(at_origin.gradient.hidden_bias),
      hidden_curvature_(tabulate(units_, [&](Index unit) {
        const double on = at_origin.model.moments.first[unit];
        return kHiddenCurvature * (on * (1 - on) + 1 / objective.problem().data.total_weight());
      })) {
  const VisibleLayer& visible = objective.visible();
  for (const Indices* features : {&visible.all.gaussian, &visible.all.non_gaussian}) {
    visible.by_family(*features, [&](const Family& family, Range run) {
      for (Index first = run.begin; first < run.end(); first += kPanelWidth)
        tiles_.push_back(
            {slice(*features, first, std::min(kPanelWidth, run.end() - first)), &family});
    });
  }
  const std::vector<WeightedStates> typical = partition.typical_states();
  objective.workers().run(length(tiles_),
                          [&](Index at) { fill(tiles_[at], at_origin, partition, typical); });
}

void FeatureModels::fill(Tile& tile, const Evaluation& at_origin, const PartitionModel& partition,
                         const std::vector<WeightedStates>& typical) const {
  const Indices& features = tile.features;
  const bool is_gaussian = tile.family->is_gaussian();
  const Index rows = packed_length(length(features));
  const Model& gradient = at_origin.gradient;
  const Statistics& expected = at_origin.model.statistics;
  tile.origin = tile.slopes = Table<float>::Zero(rows, units_ + (is_gaussian ? 2 : 1));
  tile.lower = pack<float>(penalty_.lower, features, 0);
  tile.upper = pack<float>(penalty_.upper, features, 0);
  Matrix products = Matrix::Zero(rows, units_ + 1);
  const auto single = [](double value) {
    return static_cast<float>(std::clamp(value, -kBeyondReach, kBeyondReach));
  };
  for (Index at = 0; at < length(features); ++at) {
    const Index i = features[at];
    const double l2 = std::min(penalty_.l2[i], kBeyondReach);
    for (Index unit = 0; unit < units_; ++unit) {
      const double weight = origin_.weights(unit, i);
      tile.origin(at, unit) = static_cast<float>(weight);
      tile.slopes(at, unit) = static_cast<float>(gradient.weights(unit, i) + l2 * weight);
      products(at, unit) = expected.vh(unit, i);
    }
    products(at, units_) = expected.v[i];
    tile.origin(at, units_) = single(origin_.visible_bias[i] / origin_.variance[i]);
    tile.slopes(at, units_) = single(gradient.visible_bias[i] * origin_.variance[i]);
    if (!is_gaussian) continue;
    tile.slopes(at, units_ + 1) =
        single(-gradient.variance[i] - origin_.visible_bias[i] * gradient.visible_bias[i]);
  }
  tile.solution = tile.origin;
  tile.l1 = packed_l1<float>(penalty_, features, 0);
  tile.loadings = times(products, partition.regression(terms_.is_rare(*tile.family))).cast<float>();
  tile.grams = is_gaussian ? gaussian_grams(tile, at_origin) : sampled_grams(tile, typical);
  damp(tile);
  const Eigen::VectorXf ones = Eigen::VectorXf::Ones(rows);
  for (Index pivot = units_; pivot < tile.origin.cols(); ++pivot)
    sweep_grams({rows, tile.origin.cols(), tile.grams.data()}, pivot, ones.data());
}

// A step d with a change u in the precision moves the mean by variance * (d - u * origin)'x. A
// missing cell follows the model, so only the samples that have a feature give it curvature.
Table<float> FeatureModels::gaussian_grams(const Tile& tile, const Evaluation& at_origin) const {
  const Index size = units_ + 1;
  const Problem& problem = objective_.problem();
  const Matrix& activations = at_origin.data.activations;
  Table<float> grams = Table<float>::Zero(tile.origin.rows(), triangle_size(size + 1));
  const auto moments_seen_by = [&](Index feature) {
    Vector share = problem.data.share();
    for (const int row : problem.data.missing_rows(feature)) share[row] *= kMissingShare;
    HiddenMoments seen{share.sum(), times(activations, share), mean_products(activations, share)};
    seen.second.diagonal() = seen.first;
    return seen;
  };
  Matrix second;
  for (Index at = 0; at < length(tile.features); ++at) {
    const Index i = tile.features[at];
    if (at == 0 || !problem.data.are_missing_together(tile.features[at - 1], i)) {
      second = (problem.data.missing_rows(i).empty() ? at_origin.model.moments : moments_seen_by(i))
                   .extended();
    }
    const double variance = origin_.variance[i];
    double own = second(units_, units_) / 2;
    for (Index a = 0; a < size; ++a) {
      for (Index b = 0; b <= a; ++b)
        grams(at, triangle_place(a, b)) = static_cast<float>(variance * second(b, a));
      const double moved =
          variance * sum_of(size, [&](Index b) { return second(b, a) * tile.origin(at, b); });
      grams(at, triangle_place(size, a)) = static_cast<float>(-moved);
      own += moved * tile.origin(at, a);
    }
    const bool is_held = variance <= problem.variance_floor[i] && tile.slopes(at, size) < 0;
    grams(at, triangle_place(size, size)) = static_cast<float>(is_held ? kBeyondReach : own);
  }
  return grams;
}

Table<float> FeatureModels::sampled_grams(const Tile& tile,
                                          const std::vector<WeightedStates>& typical) const {
  const Index size = units_ + 1;
  Table<float> grams = Table<float>::Zero(tile.origin.rows(), triangle_size(size));
  Table<float> parameters = tile.origin;
  for (Index node = 0; node < length(typical); ++node) {
    const auto& [states, products] = typical[node];
    if (states.cols() == 0) continue;
    const Machine machine = objective_.problem().at_node(origin_, node);
    for (Index at = 0; at < length(tile.features); ++at)
      parameters(at, units_) = static_cast<float>(machine.bias(tile.features[at]));
    Table<float> variances = Table<float>::Zero(parameters.rows(), states.cols());
    add_product(parameters, size, states, variances);
    tile.family->to_variances(variances.data(), variances.size());
    add_product(variances, states.cols(), products, grams);
  }
  return grams;
}

// Adds the ridge, the biases' prior and the damping.
void FeatureModels::damp(Tile& tile) const {
  const Problem& problem = objective_.problem();
  const Index count = length(tile.features);
  const Index rows = tile.grams.rows();
  const PackedVector<float> l2 = pack<float>(penalty_.l2, tile.features, 1);
  const bool is_gaussian = tile.family->is_gaussian();
  PackedVector<float> prior = PackedVector<float>::Zero(rows);
  if (!is_gaussian) {
    prior = tile.origin.col(units_);
    tile.family->to_variances(prior.data(), rows);
    prior /= static_cast<float>(problem.data.total_weight());
  }
  prior.tail(rows - count).setOnes();
  for (Index a = 0; a < tile.origin.cols(); ++a) {
    const float damping = is_gaussian && a <= units_ ? 0 : kSlopeDamping;
    const float* added = a < units_ ? l2.data() : prior.data();
    const float* l1 = &tile.l1(0, std::min(a, tile.l1.cols() - 1));
    const float* origin = &tile.origin(0, a);
    const float* slopes = &tile.slopes(0, a);
    float* diagonal = &tile.grams(0, triangle_place(a, a));
    for (Index at = 0; at < rows; ++at) {
      const float kink = a < units_ ? l1[at] : 0;
      // Without a branch, since the zeros fall at random.
      const auto is_zero = static_cast<float>(origin[at] == 0);
      const float slope =
          std::abs(slopes[at] + (1 - is_zero) * std::copysign(kink, origin[at])) - is_zero * kink;
      diagonal[at] +=
          kGramRidge * diagonal[at] + added[at] + damping * (slope + std::abs(slope)) / 2;
    }
  }
}

// A Gaussian feature's step moves log p(h) as (d - u * origin / 2) would without u.
double FeatureModels::solve(const Table<float>& duals, Tile& tile, double* products) const {
  const Index rows = tile.origin.rows();
  const Index size = units_ + 1;
  const bool is_gaussian = tile.family->is_gaussian();
  Table<float> slopes = Table<float>::Zero(rows, tile.origin.cols());
  add_product(tile.loadings, size, duals, slopes);
  for (Index a = 0; is_gaussian && a < size; ++a)
    add_columns(-0.5F, &tile.origin(0, a), &slopes(0, a), rows, &slopes(0, size));
  slopes += tile.slopes;
  const double squared = descend_grams({{rows, slopes.cols(), tile.grams.data()},
                                        units_,
                                        slopes.data(),
                                        tile.origin.data(),
                                        lasso_array(tile.l1),
                                        tile.lower.data(),
                                        tile.upper.data()},
                                       kGramSweeps, tile.solution.data());
  Table<float> steps = tile.solution - tile.origin;
  for (Index a = 0; is_gaussian && a < size; ++a)
    add_columns(-0.5F, &tile.origin(0, a), &steps(0, size), rows, &steps(0, a));
  add_inner_products(columns_of(tile.loadings, size), columns_of(steps, size), products);
  return squared;
}

DualPoint FeatureModels::solve(const Vector& duals) {
  const Index size = units_ + 1;
  const std::array<Table<float>, 2> by_kind{terms_.spread(false, duals).cast<float>(),
                                            terms_.spread(true, duals).cast<float>()};
  // For each kind the products of loadings and steps, and then the squared length.
  const Matrix sums = objective_.workers().sum_ranges(
      length(tiles_), 1, Matrix(Matrix::Zero(size, 2 * size + 1)), [&](Range part, Matrix& total) {
        Tile& tile = tiles_[part.begin];
        total(0, 2 * size) += solve(by_kind[kind_of(tile)], tile, &total(0, kind_of(tile) * size));
      });
  squared_length_ = sums(0, 2 * size);
  Vector terms = terms_.gather(false, sums.leftCols(size));
  if (terms_.has(true)) terms += terms_.gather(true, sums.middleCols(size, size));
  hidden_step_ = tabulate(units_, [&](Index unit) {
    return -(hidden_slopes_[unit] + duals[terms_.index(false, unit, unit)]) /
           hidden_curvature_[unit];
  });
  terms.segment(terms_.index(false, 0, 0), units_) += hidden_step_;
  return {duals, terms};
}

// Minus the inverse, among the variables that are free to move.
Table<float> FeatureModels::inverse_grams(const Tile& tile) const {
  const Index rows = tile.origin.rows();
  const Index size = units_ + 1;
  Table<float> grams = tile.grams;
  for (Index unit = 0; unit < units_; ++unit) {
    const auto is_free = tabulate<Eigen::VectorXf>(rows, [&](Index at) {
      const float weight = tile.solution(at, unit);
      return static_cast<int>(weight != 0) & static_cast<int>(weight > tile.lower[at]) &
             static_cast<int>(weight < tile.upper[at]);
    });
    sweep_grams({rows, tile.origin.cols(), grams.data()}, unit, is_free.data());
  }
  if (!tile.family->is_gaussian()) return grams;
  const auto entry = [&](Index a, Index b) { return &grams(0, triangle_place(a, b)); };
  for (Index a = 0; a < size; ++a)
    add_columns(-0.25F, &tile.origin(0, a), entry(size, size), rows, entry(size, a));
  for (Index a = 0; a < size; ++a) {
    for (Index b = 0; b <= a; ++b) {
      add_columns(-0.5F, &tile.origin(0, a), entry(size, b), rows, entry(a, b));
      add_columns(-0.5F, &tile.origin(0, b), entry(size, a), rows, entry(a, b));
    }
  }
  return grams;
}

// The sum over features of the Kronecker product of l l' and the inverse Gram.
Matrix FeatureModels::inverse_hessian() const {
  const Index size = units_ + 1;
  const Index pairs = triangle_size(size);
  const Matrix sums = objective_.workers().sum_ranges(
      length(tiles_), 1, Matrix(Matrix::Zero(pairs, 2 * pairs)), [&](Range part, Matrix& total) {
        const Tile& tile = tiles_[part.begin];
        const Index rows = tile.origin.rows();
        Table<float> squares = Table<float>::Zero(rows, pairs);
        for (Index a = 0; a < size; ++a) {
          for (Index b = 0; b <= a; ++b) {
            add_columns(-1, &tile.loadings(0, a), &tile.loadings(0, b), rows,
                        &squares(0, triangle_place(a, b)));
          }
        }
        add_inner_products(columns_of(squares, pairs), columns_of(inverse_grams(tile), pairs),
                           &total(0, kind_of(tile) * pairs));
      });
  Matrix result = Matrix::Zero(terms_.size(), terms_.size());
  for (const bool is_rare : {false, true}) {
    for (Index left = 0; terms_.has(is_rare) && left < size * size; ++left) {
      const Index a = left / size;
      const Index b = left % size;
      double* column = &result(0, terms_.index(is_rare, a, b));
      for (Index c = 0; c < size; ++c) {
        for (Index d = 0; d < size; ++d) {
          column[terms_.index(is_rare, c, d)] +=
              sums(triangle_place(a, c), triangle_place(b, d) + (is_rare ? pairs : 0));
        }
      }
    }
  }
  result.diagonal() = result.diagonal().array() * (1 + kInverseRidge) + kLeastInverse;
  result.diagonal().segment(terms_.index(false, 0, 0), units_) += hidden_curvature_.cwiseInverse();
  return result;
}

Model FeatureModels::model(double share) const {
  Model model = origin_;
  model.hidden_bias += share * hidden_step_;
  const Vector& floor = objective_.problem().variance_floor;
  objective_.workers().run(length(tiles_), [&](Index number) {
    const Tile& tile = tiles_[number];
    const bool is_gaussian = tile.family->is_gaussian();
    for (Index at = 0; at < length(tile.features); ++at) {
      const Index i = tile.features[at];
      for (Index unit = 0; unit < units_; ++unit) {
        // Single precision would leave a weight just short of its limit.
        const float found = tile.solution(at, unit);
        const double aim = found <= tile.lower[at]   ? penalty_.lower[i]
                           : found >= tile.upper[at] ? penalty_.upper[i]
                                                     : found;
        double& weight = model.weights(unit, i);
        weight = share == 1 ? aim : weight + share * (aim - weight);
      }
      const double bias = model.visible_bias[i] / model.variance[i] +
                          share * (tile.solution(at, units_) - tile.origin(at, units_));
      if (is_gaussian) {
        const double change =
            std::max<double>(tile.solution(at, units_ + 1), -kMostPrecisionChange);
        model.variance[i] = std::max(model.variance[i] / (1 + share * change), floor[i]);
      }
      model.visible_bias[i] = bias * model.variance[i];
    }
  });
  return model;
}

}  // namespace rbmnet
