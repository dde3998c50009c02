// The hidden units given each sample's observed cells.
#ifndef RBMNET_CORE_MODEL_POSTERIOR_H
#define RBMNET_CORE_MODEL_POSTERIOR_H

#include <memory>
#include <optional>

#include "core/hidden/layer.h"
#include "core/model/linear_part.h"
#include "core/model/model.h"
#include "core/visible/sums.h"

namespace rbmnet {

struct Inference {
  Matrix inputs;  // c + W E[v | observed] in a prediction; units x samples, as are the next two
  Matrix means;
  Matrix modes;  // in a prediction only
  // log sum_h exp(h'(c + W v_observed) + the missing features' A_i), or a lower bound of it.
  Vector log_normalizer;
};

// A missing cell couples the units, so its sample is done by enumeration where that is affordable,
// and otherwise by mean field.
class Posterior {
 public:
  // A fit has one budget for all samples. A prediction has one for each, so that no sample's result
  // depends on the others.
  enum class Purpose : std::uint8_t { kFit, kPrediction };

  // The samples, grouped by the cells that they lack. Finding them takes a pass over those cells.
  struct Patterns;
  using SharedPatterns = std::shared_ptr<const Patterns>;
  // Of `model`, only which features it leaves out matters.
  static SharedPatterns find_patterns(const Data& data, const VisibleLayer& visible,
                                      const HiddenLayer& hidden, Purpose purpose,
                                      const Model& model);

  Posterior(const Data& data, const VisibleLayer& visible, const HiddenLayer& hidden,
            SharedPatterns patterns);
  Posterior(const Data& data, const VisibleLayer& visible, const HiddenLayer& hidden,
            Purpose purpose, const Model& model)
      : Posterior(data, visible, hidden, find_patterns(data, visible, hidden, purpose, model)) {}

  Indices approximated_samples() const;

  // c + W v, with nothing for the missing cells.
  Matrix observed_inputs(const Model& model, Workers& workers,
                         Precision precision = Precision::kDouble) const;

  Inference predict(const Model& model, const Matrix& observed_inputs, Workers& workers) const;
  Inference predict(const Model& model, Workers& workers,
                    Precision precision = Precision::kDouble) const {
    return predict(model, observed_inputs(model, workers, precision), workers);
  }

  // For fitting. If there are missing cells, sets a non-null `missing` to their statistics.
  // A non-empty `slope` tilts every expectation E[s] to E[s] - Cov(s, slope'h), which is how a
  // penalty on the binary units' mean activity enters the gradient.
  //
  // The penalty would reward smaller weights to linear units of larger values, without end. So here
  // those get a bias and a precision of their own, which hold their posterior to mean 0 and
  // variance 1 over the samples. The log normaliser includes half of those precisions.
  Inference expect(const Model& model, const Matrix& observed_inputs, const Vector& slope,
                   Statistics* missing, Workers& workers) const;

 private:
  // Samples that lack the same features and have the same offset and stratum there.
  struct Group {
    FeatureSet missing;
    double offset;
    Index stratum;
    Indices samples;
    bool is_enumerated;
  };
  struct Task;
  struct Sums;
  struct GroupPosterior;

  Inference as_if_complete(const Task& task) const;
  Inference run(const Task& task, Statistics* missing, LinearExpansion* expansion = nullptr) const;
  void add_group(Index number, const Task& task, Inference& result, Sums& sums) const;
  void enumerate(const Task& task, GroupPosterior& own, Statistics& sums) const;
  void approximate(const Task& task, GroupPosterior& own, Statistics& sums) const;

  const Data& data_;
  const HiddenLayer& hidden_;
  const VisibleLayer& visible_;
  SharedPatterns patterns_;
  // How far the last expect() raised the precisions, which is where the next one begins.
  mutable Vector precision_excess_;
};

// sum_i B_i(v_i) over each sample's observed cells.
Vector observed_energy(const Model& model, const Data& data, const VisibleLayer& visible,
                       Workers& workers);

}  // namespace rbmnet

#endif
