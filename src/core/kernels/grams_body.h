// Rounding can leave a pivot at zero or below.
constexpr float kLeastPivot = 1e-15F;
// Smaller variances would make subnormal products, which are slow.
constexpr float kLargestLogit = 30;

RBMNET_INLINE float* gram_entry(const Grams& grams, Index a, Index b, Index first) {
  return grams.entries + triangle_place(a, b) * grams.features + first;
}

RBMNET_KERNEL void sweep_pivot(const Grams grams, Index pivot, const float* is_taken) {
  for (Index first = 0; first < grams.features; first += kLanes<float>) {
    Floats column[kLargestGram];
    for (Index a = 0; a < grams.size; ++a) column[a] = load(gram_entry(grams, a, pivot, first));
    const Floats inverse = load(is_taken + first) /
                           max(load(gram_entry(grams, pivot, pivot, first)), splat(kLeastPivot));
    float* entry = grams.entries + first;
    for (Index a = 0; a < grams.size; ++a) {
      const Floats factor = column[a] * inverse;
      for (Index b = 0; b <= a; ++b, entry += grams.features)
        store(entry, load(entry) - factor * column[b]);
    }
    for (Index a = 0; a < grams.size; ++a)
      store(gram_entry(grams, a, pivot, first), column[a] * inverse);
    store(gram_entry(grams, pivot, pivot, first), -inverse);
  }
}

// The updates of one vector wait for each other, so several are taken abreast.
template <int Vectors>
RBMNET_INLINE Floats descend_band(const GramLassos& lassos, int sweeps, Index first,
                                  float* solution) {
  const Grams& grams = lassos.grams;
  const Index stride = grams.features;
  const Index weights = lassos.weights;
  constexpr Index kWidth = kLanes<float>;
  Floats slopes[kLargestGram][Vectors];
  Floats steps[kLargestGram][Vectors];
  Floats inverses[kLargestGram][Vectors];
  for (Index a = 0; a < weights; ++a) {
    RBMNET_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const Index lane = first + v * kWidth;
      slopes[a][v] = load(lassos.slopes + a * stride + lane);
      for (Index b = weights; b < grams.size; ++b)
        slopes[a][v] -=
            load(gram_entry(grams, b, a, lane)) * load(lassos.slopes + b * stride + lane);
      steps[a][v] = load(solution + a * stride + lane) - load(lassos.origin + a * stride + lane);
      inverses[a][v] = 1 / max(load(gram_entry(grams, a, a, lane)), splat(kLeastPivot));
    }
  }
  Floats size{};
  for (int sweep = 0; sweep <= sweeps; ++sweep) {
    for (Index a = 0; a < weights; ++a) {
      Floats bent[Vectors] = {};
      // The variable that has just moved comes last.
      for (Index turn = 0, b = a; turn < weights; ++turn, b = b + 1 == weights ? 0 : b + 1) {
        const float* entry = gram_entry(grams, a, b, first);
        RBMNET_UNROLL
        for (int v = 0; v < Vectors; ++v) bent[v] += load(entry + v * kWidth) * steps[b][v];
      }
      RBMNET_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        if (sweep == sweeps) {
          size += bent[v] * steps[a][v];
          continue;
        }
        const Index lane = first + v * kWidth;
        const Floats origin = load(lassos.origin + a * stride + lane);
        const Floats free =
            soft_threshold(origin + steps[a][v] - (bent[v] + slopes[a][v]) * inverses[a][v],
                           load(lassos.l1.values + a * lassos.l1.stride + lane) * inverses[a][v]);
        const Floats held = min(max(free, load(lassos.lower + lane)), load(lassos.upper + lane));
        store(solution + a * stride + lane, held);
        steps[a][v] = held - origin;
      }
    }
  }
  for (Index a = weights; a < grams.size; ++a) {
    RBMNET_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const Index lane = first + v * kWidth;
      Floats step{};
      for (Index b = weights; b < grams.size; ++b)
        step += load(gram_entry(grams, a, b, lane)) * load(lassos.slopes + b * stride + lane);
      size -= step * load(lassos.slopes + a * stride + lane);
      for (Index b = 0; b < weights; ++b) step -= load(gram_entry(grams, a, b, lane)) * steps[b][v];
      store(solution + a * stride + lane, load(lassos.origin + a * stride + lane) + step);
    }
  }
  return size;
}

RBMNET_KERNEL double descend_lassos(const GramLassos lassos, int sweeps, float* solution) {
  constexpr int kBand = 5;
  const Index features = lassos.grams.features;
  Floats size{};
  Index first = 0;
  for (; first + kBand * kLanes<float> <= features; first += kBand * kLanes<float>)
    size += descend_band<kBand>(lassos, sweeps, first, solution);
  for (; first < features; first += kLanes<float>)
    size += descend_band<1>(lassos, sweeps, first, solution);
  return sum_lanes<float>(size);
}

RBMNET_KERNEL void logistic_variance_array(float* logits, Index count) {
  for (Index at = 0; at < count; at += kLanes<float>) {
    const Floats odds = exp<float>(max(-abs(load(logits + at)), splat(-kLargestLogit)));
    store(logits + at, odds / ((1 + odds) * (1 + odds)));
  }
}
