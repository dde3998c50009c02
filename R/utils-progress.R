# Progress bars.

# Gives `run(show)`, where `show(share)` moves a bar if `is_shown`.
with_bar <- function(is_shown, run) {
  if (!is_shown) {
    return(run(function(share) NULL))
  }
  bar <- utils::txtProgressBar(style = 3L)
  on.exit(close(bar))
  run(function(share) utils::setTxtProgressBar(bar, share))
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
