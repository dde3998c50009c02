# The door to the compiled core.

# From the narrowest vectors to the widest. The tests set `options(rbmnet.kernels)` to one of them.
instruction_sets <- c("portable", "avx2", "avx512")

# Evaluates a call of a `core_*()` function, so that its failures are classed like R's own.
in_core <- function(call) {
  widest <- check_choice(getOption("rbmnet.kernels", "avx512"), "options(rbmnet.kernels)",
                         instruction_sets)
  core_limit_instruction_set(match(widest, instruction_sets) - 1L)
  tryCatch(call, "C++Error" = function(e) abort(conditionMessage(e)))
}

default_threads <- function() {
  check_count(getOption("rbmnet.threads", 2L), "options(rbmnet.threads)", max = 1024L)
}
