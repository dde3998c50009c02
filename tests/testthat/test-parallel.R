test_that("results and the generator's state are the same in sequence and on two processes", {
  local_two_workers()
  x <- two_cause_data()
  spread <- apply(x, 2L, sd)
  run <- function(parallel) {
    withr::local_seed(1L)
    cv <- cv.rbmnet(x, alpha = c(0.5, 1), nhidden = 2:3, nlambda = 4L, nfolds = 3L, relax = TRUE,
                    exclude = function(x) which.min(spread), keep = TRUE, likelihood = "ais",
                    parallel = parallel)
    list(cv, stability.rbmnet(cv, x, nsubsamples = 3L, parallel = parallel), runif(1L), RNGkind())
  }
  plan <- future::plan()
  expect_identical(without_advice(run(TRUE)), without_advice(run(FALSE)))
  expect_identical(future::plan(), plan)
})

# Four tasks on the plan, of which `work` is given the name.
run_named_tasks <- function(work) {
  environment(work) <- baseenv()
  tasks <- lapply(paste("fold", 1:4), function(name) {
    list(name = name, settings = list(control = list(threads = 1024L)))
  })
  run_tasks(tasks, work, NULL, TRUE, invisible)
}

test_that("each worker gets one batch and its share of the cores, and reports progress", {
  local_two_workers()
  skip_if_not_installed("progressr")
  seen <- simplify2array(run_named_tasks(function(task, input) {
    c(Sys.getpid(), task$settings$control$threads, getOption("rbmnet.threads"))
  }))
  expect_identical(rle(seen[1L, ])$lengths, c(2L, 2L))
  expect_false(Sys.getpid() %in% seen[1L, ])
  expect_true(all(seen[2:3, ] == max(future::availableCores() %/% 2L, 1L)))

  withr::local_options(progressr.enable = TRUE)
  steps <- 0
  withCallingHandlers(small_cv(parallel = TRUE), progression = function(step) {
    if (step$type == "update") steps <<- steps + step$amount
  })
  expect_identical(steps, 4)
})

test_that("with `ntop`, a worker is sent the kept features and not the matrix", {
  skip_on_cran()
  for (package in c("future.apply", "DelayedArray")) skip_if_not_installed(package)
  withr::local_options(progressr.enable = TRUE)
  cluster <- parallel::makeCluster(2L)
  withr::defer(parallel::stopCluster(cluster))
  old <- future::plan(future::cluster, workers = cluster)
  withr::defer(future::plan(old))
  # Each worker notes the size of what it is given.
  parallel::clusterEvalQ(cluster, {
    note <- quote(saveRDS(length(serialize(list(tasks, job), NULL)), file.path(tempdir(), "sent")))
    trace("run_batch", note, print = FALSE, where = asNamespace("rbmnet"))
  })
  wide <- two_cause_data(p = 10000L)
  run <- function(x, parallel) small_cv(x, ntop = 40, nfolds = 4L, parallel = parallel)$grid
  expected <- run(wide, FALSE)
  for (x in list(wide, DelayedArray::DelayedArray(wide))) {
    expect_equal(run(x, TRUE), expected)
    sent <- as.numeric(parallel::clusterEvalQ(cluster, readRDS(file.path(tempdir(), "sent"))))
    expect_true(all(sent > 8 * 60 * 40 & sent < 8 * length(wide) / 10))
  }
})

test_that("a failed or lost worker gives an error that names the fold", {
  local_two_workers()
  expect_refusal(small_cv(foldid = c(1, rep(2, 59L)), parallel = TRUE), "In fold 2: ")
  expect_refusal(run_named_tasks(function(task, input) if (task$name == "fold 3") quit("no")),
                 "while it had fold 3, fold 4\\.")
})

test_that("a progress bar changes nothing", {
  expect_output(cv <- small_cv(trace.it = TRUE), "100%")
  expect_identical(cv$grid, small_cv()$grid)
})
