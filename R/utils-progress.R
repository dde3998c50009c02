# Progress bars.

# Gives `run(show)`, where `show(done)` says how much of `total` is done, and `show()` that one more
# task is. Tasks on `parallel` workers can call only `show()`, and report through progressr.
with_bar <- function(is_shown, run, total = 1, parallel = FALSE) {
  if (parallel && requireNamespace("progressr", quietly = TRUE)) {
    signalling <- function() {
      show <- progressr::progressor(total)
      run(show)
    }
    return(if (is_shown) progressr::with_progress(signalling(), enable = TRUE) else signalling())
  }
  if (parallel || !is_shown || total == 0) {
    return(run(invisible))
  }
  bar <- utils::txtProgressBar(max = total, style = 3L)
  on.exit(close(bar))
  run(function(done = utils::getTxtProgressBar(bar) + 1) utils::setTxtProgressBar(bar, done))
}

lapply_with_bar <- function(items, f, is_shown = interactive() && length(items) > 20L) {
  with_bar(is_shown, function(show) {
    lapply(seq_along(items), function(i) {
      result <- f(items[[i]])
      show(i / length(items))
      result
    })
  })
}

# Gives `run(tick)`, where `tick()` reports that one of `total` tasks is done.
with_task_progress <- function(total, parallel, trace.it, run) {
  if (parallel && requireNamespace("progressr", quietly = TRUE)) {
    signalling <- function() {
      tick <- progressr::progressor(total)
      run(tick)
    }
    return(if (trace.it) progressr::with_progress(signalling(), enable = TRUE) else signalling())
  }
  done <- 0L
  with_bar(trace.it && !parallel, function(show) {
    run(if (parallel) invisible else function() show((done <<- done + 1L) / total))
  })
}
