#include "core/inference/expectation.h"

#include "core/inference/annealed.h"
#include "core/inference/enumerated.h"
#include "core/inference/sampled.h"

namespace rbmnet {

const Expectation& expectation_by(Summation summation) {
  static const Enumerated enumerated;
  static const Sampled sampled;
  static const Annealed annealed;
  switch (summation) {
    case Summation::kEnumerated:
      return enumerated;
    case Summation::kSampled:
      return sampled;
    case Summation::kAnnealed:
      break;
  }
  return annealed;
}

bool is_enumerable(Index units, const HiddenLayer& hidden) {
  constexpr double kLongestList = 0x1p13;
  const Index most = std::min(units, hidden.most);
  return grid_cost(units, hidden.least, most) <= kLargestFitGrid ||
         count_states(units, hidden.least, most) <= kLongestList;
}

const Expectation& expectation_for_fit(const HiddenLayer& hidden) {
  return expectation_by(is_enumerable(hidden.binary_units(), hidden) ? Summation::kEnumerated
                                                                     : Summation::kSampled);
}

}  // namespace rbmnet
