// The effects of covariates on the biases of features that are not Gaussian, under the null model.
#ifndef RBMNET_CORE_MODEL_EFFECTS_H
#define RBMNET_CORE_MODEL_EFFECTS_H

#include "core/data/data.h"
#include "core/visible/family.h"

namespace rbmnet {

// Terms x features, for data of one family, with strata, whose first term is the intercept.
//
// The intercept has the biases' prior. Each other effect has a logistic prior about the effect on
// all features pooled, so a gene with few mutations follows its tumour type's burden.
Matrix bias_effects(Data data, const Family& family, Workers& workers);

}  // namespace rbmnet

#endif
