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
