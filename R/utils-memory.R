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

system_lines <- function(path) {
  if (file.access(path, 4L) == 0L) readLines(path, warn = FALSE) else character()
}

# The number that follows `label` at the start of a line. "max" and "unlimited" give none.
numbers_after <- function(label, lines) {
  as.numeric(regmatches(lines, regexpr(paste0("^", label, " *\\K[0-9]+"), lines, perl = TRUE)))
}

# The limits of this process's control groups and of all above them, in either version's files.
cgroup_limits <- function(root) {
  groups <- grep("^[0-9]+:(|.*memory.*):", system_lines(file.path(root, "proc/self/cgroup")),
                 value = TRUE)
  folders <- unlist(lapply(strsplit(sub("^[^:]*:[^:]*:", "", groups), "/"), function(parts) {
    Reduce(file.path, parts, accumulate = TRUE)
  }))
  files <- outer(unique(c("", folders)), c("%s/memory.max", "/memory%s/memory.limit_in_bytes"),
                 function(folder, form) paste0(root, "/sys/fs/cgroup", sprintf(form, folder)))
  numbers_after("", unlist(lapply(files, system_lines)))
}

# What Slurm (in MB), LSF and PBS (in bytes) granted a job. Zero means no limit.
scheduler_limits <- function() {
  granted <- function(name) suppressWarnings(as.numeric(Sys.getenv(name)))
  cpus <- c(stats::na.omit(c(granted("SLURM_CPUS_ON_NODE"), granted("SLURM_CPUS_PER_TASK"))), 1)[1L]
  limits <- c(2^20 * c(granted("SLURM_MEM_PER_NODE"), granted("SLURM_MEM_PER_CPU") * cpus),
              granted("LSB_CG_MEMLIMIT"), granted("PBS_RESC_MEM"))
  limits[which(limits > 0)]
}

# In bytes. Where the system does not say, only sizes beyond any workstation are refused.
memory_limit <- function(root = "") {
  chosen <- getOption("rbmnet.memory")
  if (!is.null(chosen)) {
    return(check_number(chosen, "options(rbmnet.memory)", min = 0))
  }
  machine <- 1024 * numbers_after("MemTotal:", system_lines(file.path(root, "proc/meminfo")))
  ulimits <- numbers_after("Max (?:address space|data size)",
                           system_lines(file.path(root, "proc/self/limits")))
  min(c(machine, 256e9)[1L], ulimits, cgroup_limits(root), scheduler_limits(),
      mem.maxVSize() * 2^20)
}

# What `ulimit -v` leaves. It counts all that the process has mapped, which is soon most of it.
free_address_space <- function() {
  limit <- numbers_after("Max address space", system_lines("/proc/self/limits"))
  used <- 1024 * numbers_after("VmSize:\\s*", system_lines("/proc/self/status"))
  min(limit - used, Inf)
}

# `bytes` are needed beside what is held already.
check_memory <- function(bytes, work, remedy) {
  is_chosen <- !is.null(getOption("rbmnet.memory"))
  # R itself takes more than this, so the system need not be asked.
  if (bytes < 1e7 && !is_chosen) {
    return(invisible())
  }
  limit <- memory_limit()
  if (!is_chosen && bytes > free_address_space()) {
    gc()
    limit <- min(limit, free_address_space())
  }
  if (bytes > limit) {
    gigabytes <- function(n) paste(format(signif(n / 1e9, 2L), big.mark = ","), "GB")
    abort(work, " needs at least ", gigabytes(bytes), " of memory, and the limit is ",
          gigabytes(limit), ". ", remedy, " options(rbmnet.memory = <bytes>) sets the limit.")
  }
}

# A lower bound: the solvers' copies of the weights and hidden inputs, the path's biases, and
# `copy_bytes` for a copy of the data.
check_fit_size <- function(nsamples, nfeatures, nhidden, nlambda = 1L, copy_bytes = 0) {
  bytes <- 8 * (nhidden * (8 * nfeatures + 4 * nsamples) + nfeatures * (2 * nlambda + 30))
  work <- paste0("A fit of ", count_of(nhidden, "unit"), " to ", count_of(nsamples, "sample"),
                 " and ", count_of(nfeatures, "feature"))
  check_memory(bytes + copy_bytes, work, "Use fewer units or lambdas, or set `ntop`.")
}

# For `copies` dense copies of the values of `x`, or sparse ones if it is sparse.
check_copies <- function(x, copies, work, remedy = "Give fewer samples or features.") {
  check_memory(copies * if (is_sparse(x)) 12 * length(x@x) else 8 * prod(dim(x)), work, remedy)
}
