# How time and memory grow with the rows and the features, up to a methylation array.

source("tools/benchmark/common.R")

# Ten binary causes, each moving 50 features of its own.
modules <- function(rows, features) {
  x <- stats::rnorm(rows * features)
  dim(x) <- c(rows, features)
  for (module in 1:10) {
    members <- (module - 1L) * 50L + 1:50
    x[, members] <- x[, members] + 1.2 * stats::rbinom(rows, 1L, 0.35)
  }
  x
}

# The time for one more pass in ms, and the memory of a fit with its input in MB.
pass_cost <- function(x, method) {
  run <- function(epochs) {
    control <- rbmnet.control(method, epochs = epochs, maxit = epochs, thresh = 1e-12,
                              init = "random")
    measure_afresh(function(x, control) {
      suppressWarnings(rbmnet(x, lambda = 0.02, control = control))$npasses
    }, x, control)
  }
  short <- run(2L)
  long <- run(82L)
  c(1000 * (long$seconds - short$seconds) / (long$value - short$value),
    long$megabytes + as.numeric(utils::object.size(x)) / 2^20)
}

set.seed(1)
usual <- sized(c(200L, 20000L), c(50L, 500L))
table_header("Ten times the rows or the features; the target is at most twelve times the cost",
             "Method", "Rows", "Features", "Time a pass (ms)", "Ratio",
             "Memory with x (MB)", "Ratio")
base <- list()
for (size in list(usual, usual * c(10L, 1L), usual * c(1L, 10L))) {
  x <- modules(size[1L], size[2L])
  for (method in c("ml", "cd")) {
    cost <- pass_cost(x, method)
    if (is.null(base[[method]])) base[[method]] <- cost
    ratio <- cost / base[[method]]
    table_row(method, size[1L], size[2L], cost[1L], ratio[1L], cost[2L], ratio[2L])
  }
}

table_header("The default path with dfmax = 5000", "Rows", "Features", "Lambdas", "Time (s)",
             "Memory in all (MB)", "Target")
x <- modules(sized(500L, 50L), sized(450000L, 6000L))
run <- measure(fit <- rbmnet(x, dfmax = 5000))
table_row(nrow(x), ncol(x), length(fit$lambda), run[["seconds"]], resident_megabytes("VmHWM"), 6000)
