#include "core/visible/layer.h"

#include <algorithm>

namespace rbmnet {

VisibleLayer::VisibleLayer(const Blocks& blocks, const std::vector<const Family*>& block_families,
                           const Vector& scale, const Covariates& covariates)
    : offset_gain(Vector::Zero(scale.size())) {
  if (covariates.has_strata())
    stratum_shifts = times(covariates.stratum_design().transpose(), covariates.bias);
  for (Index at = 0; at < length(blocks); ++at) {
    for (Index feature = blocks[at].features.begin; feature < blocks[at].features.end();
         ++feature) {
      families.push_back(block_families[at]);
      all.add(family(feature), feature);
      if (blocks[at].has_offset) offset_gain[feature] = 1 / scale[feature];
    }
  }
}

VisibleLayer VisibleLayer::subset(const Indices& features) const {
  VisibleLayer part;
  part.offset_gain = pick(offset_gain, features);
  if (stratum_shifts.size() > 0) part.stratum_shifts = pick_columns(stratum_shifts, features);
  for (const Index feature : features) {
    part.all.add(family(feature), length(part.families));
    part.families.push_back(families[feature]);
  }
  return part;
}

void VisibleLayer::leave_out_constants(const VisibleParameters& model) {
  const auto is_constant = [&](Index feature) { return model.variance[feature] == 0; };
  all.gaussian.erase(std::remove_if(all.gaussian.begin(), all.gaussian.end(), is_constant),
                     all.gaussian.end());
  offset_gain = (model.variance.array() == 0).select(0, offset_gain);
}

void VisibleLayer::by_family(const Indices& features,
                             const std::function<void(const Family&, Range)>& visit) const {
  for (Index begin = 0, end = 0; begin < length(features); begin = end) {
    while (end < length(features) && families[features[end]] == families[features[begin]]) ++end;
    visit(family(features[begin]), {begin, end - begin});
  }
}

Matrix VisibleLayer::means(const Indices& features, Matrix thetas) const {
  by_family(features, [&](const Family& own, Range run) {
    const Index each = thetas.size() / length(features);
    own.to_means(thetas.data() + run.begin * each, run.size * each);
  });
  return thetas;
}

Matrix VisibleLayer::cumulants(const Indices& features, Matrix thetas) const {
  by_family(features, [&](const Family& own, Range run) {
    const Index each = thetas.size() / length(features);
    own.to_cumulants(thetas.data() + run.begin * each, run.size * each);
  });
  return thetas;
}

}  // namespace rbmnet
