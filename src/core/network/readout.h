// What stands in for fine-tuning when labels are few: a linear model on the first layer's values h,
// which all samples have shaped, labelled or not.
//
// For classes it is a shrunken linear discriminant. With class means m_k and the pooled covariance
// C of the standardised h, S = (C + mean(diag C) I) / 2 and
//
//     score_k = t (m_k' S^-1 h - m_k' S^-1 m_k / 2) + log(share of the labels in class k).
//
// It is self-trained: each unlabelled sample joins the class of its highest score, and m_k and C
// are estimated again on all samples. For a number or survival it is a ridge regression.
#ifndef RBMNET_CORE_NETWORK_READOUT_H
#define RBMNET_CORE_NETWORK_READOUT_H

#include "core/network/train.h"

namespace rbmnet {

// The stack with an output layer whose link is that model's. The layers between are replaced by
// ones that pass its scores on. Unlabelled samples have a weight in the data, and none in training.
Network linear_readout(Network stack, const Training& task, Workers& workers);

}  // namespace rbmnet

#endif
