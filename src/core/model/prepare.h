// From raw data to a Problem: standardisation, the floors of the variances, and the null model.
#ifndef RBMNET_CORE_MODEL_PREPARE_H
#define RBMNET_CORE_MODEL_PREPARE_H

#include "core/model/problem.h"

namespace rbmnet {

struct Prepared {
  Problem problem;
  // Of each feature's observed x, for both families. A constant feature has an sd of exactly zero.
  Vector mean;
  Vector sd;
  double offset_mean;  // taken out of the problem's offset

  // Constant Gaussian features are not part of the model.
  bool is_left_out(Index feature) const;

  // Between the problem's scale and that of the data. There a left-out feature has no variance.
  Model to_data_scale(Model model) const;
  Model to_problem_scale(Model model) const;
};

Prepared prepare(Data data, const std::vector<const Family*>& families, const Hidden& hidden,
                 const Sparsity& sparsity, Workers& workers);

}  // namespace rbmnet

#endif
