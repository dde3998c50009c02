# How time and memory grow with the rows and the features, up to a methylation array.

source("tools/benchmark/common.R")

# Ten binary causes, each moving one feature in 400, by up to two noise sds.
modules <- function(rows, features) {
  x <- stats::rnorm(rows * features)
  dim(x) <- c(rows, features)
  size <- max(features %/% 400L, 10L)
  for (module in 1:10) {
    members <- (module - 1L) * size + seq_len(size)
    x[, members] <- x[, members] + outer(stats::rbinom(rows, 1L, 0.35), stats::runif(size, 0, 2))
  }
  x
}

# Each gives the seconds for a pass. For "ml" that is the mean over a whole path.
pass_seconds <- list(
  ml = function(x) {
    time <- seconds(fit <- rbmnet(x, nlambda = 10L))
    time / sum(fit$npasses)
  },
  cd = function(x) {
    run <- function(epochs) {
      control <- rbmnet.control("cd", epochs = epochs, batch.size = 100, init = "random")
      seconds(suppressWarnings(rbmnet(x, lambda = 0.02, control = control)))
    }
    extra <- ceiling(sized(2.4e9, 1e6) / length(x))
    (run(2L + extra) - run(2L)) / extra
  }
)

# The time of a pass in ms, and the memory of a fit with its input in MB.
pass_cost <- function(x, method) {
  run <- measure_afresh(pass_seconds[[method]], x)
  c(1000 * run$value, run$megabytes + as.numeric(utils::object.size(x)) / 2^20)
}

set.seed(1)
usual <- sized(c(200L, 20000L), c(50L, 500L))
inputs <- lapply(list(1L, c(10L, 1L), c(1L, 10L)), function(factor) {
  do.call(modules, as.list(usual * factor))
})
table_header("Ten times the rows or the features; the target is at most twelve times the cost",
             "Method", "Rows", "Features", "Time a pass (ms)", "Ratio",
             "Memory with x (MB)", "Ratio")
for (method in names(pass_seconds)) {
  runs <- replicate(sized(3L, 1L), vapply(inputs, pass_cost, numeric(2L), method))
  cost <- apply(runs, 1:2, stats::median)
  ratio <- cost / cost[, 1L]
  for (at in seq_along(inputs)) {
    table_row(method, nrow(inputs[[at]]), ncol(inputs[[at]]), cost[1L, at], ratio[1L, at],
              cost[2L, at], ratio[2L, at])
  }
}
rm(inputs)

table_header("The default path with dfmax = 5000", "Rows", "Features", "Lambdas", "Units",
             "Time (s)", "Memory in all (MB)", "Target")
x <- modules(sized(500L, 50L), sized(450000L, 6000L))
run <- measure(fit <- rbmnet(x, dfmax = 5000))
table_row(nrow(x), ncol(x), length(fit$lambda), max(fit$nunits), run[["seconds"]],
          resident_megabytes("VmHWM"), 4000)
