// First guesses at which samples turn which units on.
#ifndef RBMNET_CORE_PATH_STARTS_H
#define RBMNET_CORE_PATH_STARTS_H

#include "core/path/components.h"

namespace rbmnet {

class StartMaker {
 public:
  // `preferred_sign` is for each feature +1 or -1 where the limits favour that sign, otherwise 0.
  // The first `binary` guesses are for binary units, and the others for linear ones.
  StartMaker(const Problem& problem, Components components, const Vector& preferred_sign,
             Index binary, Workers& workers);

  Index count() const { return components_.scores.rows(); }

  // Inputs, components x samples: log odds for a binary unit, and values for a linear one. They
  // come from the components under a rotation. Guess 0 makes the loadings sparse, guess 1 goes on
  // from there to make the scores two-valued, guess 2 makes the scores sparse, and later ones make
  // them two-valued from a random rotation.
  Matrix guess(Index number, Random random);

  // Inputs from the components as they are.
  Matrix unrotated() const;

 private:
  struct Cut {
    double threshold;
    double off_level;
    double on_level;
  };
  Cut cut(const Vector& scores) const;
  Matrix oriented(Matrix rotation) const;
  Matrix switches_first(const Matrix& rotation) const;
  Matrix two_valued(Matrix rotation) const;
  Matrix inputs(const Matrix& rotation) const;

  const Problem& problem_;
  Components components_;
  Vector sign_evidence_;
  Matrix sparse_rotation_;  // of guess 0, once it has been needed
  Index binary_;
  Workers& workers_;
  double activity_;  // asked of every unit, or NaN
};

}  // namespace rbmnet

#endif
