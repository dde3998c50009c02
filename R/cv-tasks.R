# Many fits to one input, in sequence or on the user's future plan, with the same results.

check_parallel <- function(parallel) {
  if (check_flag(parallel, "parallel")) require_package("future.apply", "`parallel = TRUE`")
  isTRUE(parallel)
}

# Gives `work(task, input)` for each task, a list that holds the `settings` of a fit and a `name`
# for messages. `work` must be a function of the package: a closure would take its frame along.
run_tasks <- function(tasks, work, input, parallel, tick) {
  seeds <- sample.int(.Machine$integer.max, length(tasks))
  withr::local_preserve_seed()
  tasks <- Map(function(task, seed) c(task, seed = seed), tasks, seeds)
  inherited <- lapply(stats::setNames(nm = c("rbmnet.kernels", "rbmnet.memory")), getOption)
  job <- list(work = work, input = input, tick = tick, options = inherited)
  if (parallel && length(tasks) > 1L) run_on_plan(tasks, job) else run_batch(tasks, job)
}

# One batch for each worker, so that each is sent the input once.
run_on_plan <- function(tasks, job) {
  count <- min(future::nbrOfWorkers(), length(tasks))
  batches <- unname(split(tasks, ceiling(seq_along(tasks) * count / length(tasks))))
  home <- list(host = Sys.info()[["nodename"]], cores = future::availableCores() %/% count)
  # future's default limit guards against exports made by accident, which the input is not.
  withr::local_options(future.globals.maxSize = getOption("future.globals.maxSize", Inf))
  results <- tryCatch(
    future.apply::future_lapply(batches, run_on_worker, job, home, future.seed = NULL,
                                future.globals = FALSE, future.chunk.size = 1L,
                                future.label = "rbmnet-%d"),
    error = function(e) if (inherits(e, "rbmnet_error")) stop(e) else report_lost_worker(e, batches)
  )
  unlist(results, recursive = FALSE)
}

# Workers on the caller's machine share its cores. Others have what their scheduler gave them.
run_on_worker <- function(batch, job, home) {
  is_home <- identical(Sys.info()[["nodename"]], home$host)
  run_batch(batch, job, max(if (is_home) home$cores else future::availableCores(), 1L))
}

report_lost_worker <- function(error, batches) {
  text <- conditionMessage(error)
  label <- paste0("\\brbmnet-", seq_along(batches), "\\b")
  is_lost <- vapply(label, grepl, NA, paste(attr(error, "future")$label, text))
  lost <- unlist(if (any(is_lost)) batches[is_lost] else batches, recursive = FALSE)
  abort("A worker failed while it had ", list_some(vapply(lost, `[[`, "", "name"), 10L),
        ". Check that it has rbmnet and enough memory, and set the plan again. future says: ", text)
}

run_batch <- function(tasks, job, cores = Inf) {
  withr::local_preserve_seed()
  withr::local_options(c(job$options, list(rbmnet.threads = getOption("rbmnet.threads"))))
  lapply(tasks, function(task) {
    task$settings$control$threads <- as.integer(min(task$settings$control$threads, cores))
    options(rbmnet.threads = task$settings$control$threads)
    set.seed(task$seed, "Mersenne-Twister", "Inversion", "Rejection")
    # With `ntop`, the input has the features of all tasks, and each takes its own.
    input <- select_features(job$input, task$settings[["columns"]])
    result <- naming_failure(task$name, job$work(task, input))
    job$tick()
    result
  })
}

naming_failure <- function(name, work) {
  tryCatch(work, error = function(e) abort("In ", name, ": ", conditionMessage(e)))
}

# The `exclude` setting for a fit to these rows, with positions in place of functions. They are run
# here, not on a worker, which would lack the variables and packages that they use.
exclusions_for <- function(exclude, input, rows, name) {
  if (all(vapply(exclude, is.integer, NA))) {
    return(exclude)
  }
  used <- subset_input(input, rows & input$weights > 0)
  check_exclude(naming_failure(name, excluded_features(exclude, used)), input$features)
}

# Each refit has a `name`, and says where it `converged`.
warn_of_refits <- function(refits, control) {
  names <- unlist(lapply(refits, function(refit) if (!all(refit$converged)) refit$name))
  limit <- if (is.null(control$epochs)) "maxit" else "epochs"
  if (length(names) > 0L) {
    warn("The solver did not converge within `", limit, "` = ", control[[limit]], " in ",
         list_some(names), ". Raise `", limit, "` or `thresh` in rbmnet.control(), or use larger ",
         "lambdas.")
  }
}
