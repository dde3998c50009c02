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
    extra <- ceiling(sized(1.2e9, 1e6) / length(x))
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

table_header("The default path with dfmax = 5000", "Rows", "Features", "Lambdas", "Units",
             "Time (s)", "Memory in all (MB)", "Target")
x <- modules(sized(500L, 50L), sized(450000L, 6000L))
run <- measure(fit <- rbmnet(x, dfmax = 5000))
table_row(nrow(x), ncol(x), length(fit$lambda), max(fit$nunits), run[["seconds"]],
          resident_megabytes("VmHWM"), 6000)
