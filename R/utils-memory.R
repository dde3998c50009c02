# Work that cannot fit in memory is refused before it starts.

max_hidden_units <- 4096L

check_nhidden <- function(nhidden, name = "nhidden") {
  nhidden <- check_count(nhidden, name)
  if (nhidden > max_hidden_units) {
    abort("`", name, "` can be at most 4,096, not ", nhidden, ", because the solvers hold and ",
          "update a matrix of units by units. Use fewer units.")
  }
  nhidden
}

first_number_in <- function(path) {
  if (file.access(path, 4L) != 0L) {
    return(NA_real_)
  }
  as.numeric(gsub("[^0-9]", "", readLines(path, n = 1L, warn = FALSE)))
}

# In bytes. Where the system does not say, only sizes beyond any workstation are refused.
memory_limit <- function() {
  chosen <- getOption("rbmnet.memory")
  if (!is.null(chosen)) {
    return(check_number(chosen, "options(rbmnet.memory)", min = 0))
  }
  system <- c(1024 * first_number_in("/proc/meminfo"), first_number_in("/sys/fs/cgroup/memory.max"),
              first_number_in("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
  min(if (all(is.na(system))) 256e9 else system, mem.maxVSize() * 2^20, na.rm = TRUE)
}

check_memory <- function(bytes, work, remedy) {
  limit <- memory_limit()
  if (bytes > limit) {
    gigabytes <- function(n) paste(format(signif(n / 1e9, 2L), big.mark = ","), "GB")
    abort(work, " needs at least ", gigabytes(bytes), " of memory, and the limit is ",
          gigabytes(limit), ". ", remedy, " options(rbmnet.memory = <bytes>) sets the limit.")
  }
}

# A lower bound: the solvers' copies of the weights and hidden inputs, and the path's biases.
check_fit_size <- function(nsamples, nfeatures, nhidden, nlambda = 1L) {
  bytes <- 8 * (nhidden * (8 * nfeatures + 4 * nsamples) + nfeatures * (2 * nlambda + 30))
  work <- paste0("A fit of ", count_of(nhidden, "unit"), " to ", count_of(nsamples, "sample"),
                 " and ", count_of(nfeatures, "feature"))
  check_memory(bytes, work, "Use fewer units, features or lambdas.")
}
