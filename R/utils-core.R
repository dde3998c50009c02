# The door to the compiled core.

# Evaluates a call of a `core_*()` function, so that its failures are classed like R's own.
in_core <- function(call) {
  core_use_portable_kernels(identical(getOption("rbmnet.kernels"), "portable"))
  tryCatch(call, "C++Error" = function(e) abort(conditionMessage(e)))
}

default_threads <- function() {
  check_count(getOption("rbmnet.threads", 2L), "options(rbmnet.threads)", max = 1024L)
}
