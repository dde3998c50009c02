# R's random numbers, which govern the core's too.

# The core derives all its random streams from this key, so set.seed() governs them.
draw_key <- function() {
  floor(stats::runif(2L) * 2^32)
}

shuffled <- function(values) {
  values[sample.int(length(values))]
}
