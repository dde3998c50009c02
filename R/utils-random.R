# R's random numbers, which govern the core's too.

# The core derives all its random streams from this key, so set.seed() governs them.
draw_key <- function() {
  floor(stats::runif(2L) * 2^32)
}

random_state <- function() {
  get0(".Random.seed", globalenv(), inherits = FALSE)
}

restore_random_state <- function(state) {
  home <- globalenv()
  if (!is.null(state)) {
    home[[".Random.seed"]] <- state
  } else if (!is.null(random_state())) {
    rm(".Random.seed", envir = home)
  }
}

shuffled <- function(values) {
  values[sample.int(length(values))]
}
