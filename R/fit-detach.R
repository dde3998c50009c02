# A fit records its call and its `exclude` functions, and either could carry the data along:
# do.call() puts values in the call, and a closure keeps the frame in which it was made.

is_plain_vector <- function(value) {
  if (is.list(value) && (!is.object(value) || inherits(value, "rbmnet.control"))) {
    return(is.null(dim(value)) && all(vapply(value, is_plain_vector, NA)))
  }
  is.null(value) || (is.atomic(value) && is.null(dim(value)))
}

# Code without its source references, and with a placeholder for each large value in it.
detach_code <- function(code, most_bytes = 4096) {
  if (is.call(code) || (is.pairlist(code) && !is.null(code))) {
    parts <- lapply(as.list(code), detach_code, most_bytes)
    if (identical(parts[[1L]], quote(`function`))) parts <- parts[1:3]
    return(if (is.call(code)) as.call(parts) else as.pairlist(parts))
  }
  is_small <- is.name(code) || (is_plain_vector(code) && utils::object.size(code) <= most_bytes)
  if (is_small) code else as.name("<not kept>")
}

# The arguments that hold something for each sample.
sample_arguments <- c("x", "y", "weights", "offset", "covariates", "foldid", "validation")

# `name` is the exported function that was called, however the user reached it. `samples` are the
# names of the samples.
detach_call <- function(call, name, samples = NULL) {
  if (!identical(call[[1L]], as.name(name))) call[[1L]] <- call("::", quote(rbmnet), as.name(name))
  for (argument in intersect(names(call), sample_arguments)) {
    if (spells_out_samples(call[[argument]], samples)) call[[argument]] <- as.name("<not kept>")
  }
  detach_code(call)
}

# Does code hold a sample's name, a value that do.call() put there, or a long list typed by hand?
spells_out_samples <- function(code, samples) {
  names_sample <- function(text) any(text %in% samples | is_tcga_barcode(text))
  if (is.call(code) || identical(class(code), "list")) {
    parts <- as.list(code)
    return(length(parts) > 12L || names_sample(names(parts)) ||
             any(vapply(parts, spells_out_samples, NA, samples)))
  }
  # The rest of a typed function, its arguments and source reference, is detach_code()'s concern.
  if (is.name(code) || is.pairlist(code) || inherits(code, "srcref")) {
    return(FALSE)
  }
  is_constant <- is.atomic(code) && length(code) == 1L && is.null(attributes(code))
  !is_constant || (is.character(code) && names_sample(code))
}

# The names that a function takes from outside, as list(variables, functions). A name that it
# assigns before reading it is its own, and one after `$`, `@` or `::` is no variable.
outside_names <- function(f) {
  found <- list(variables = character(), functions = character())
  note <- function(kind, name, own) found[[kind]] <<- union(found[[kind]], setdiff(name, own))
  # Each walk returns the names that are surely assigned once the code has run.
  walk_all <- function(parts, own) {
    for (at in seq_along(parts)) if (!identical(parts[[at]], substitute())) own <- walk(parts[[at]], own)
    own
  }
  walk <- function(code, own) {
    if (is.name(code)) note("variables", as.character(code), own)
    if (!is.call(code)) {
      return(own)
    }
    parts <- as.list(code)[-1L]
    if (!is.name(code[[1L]])) {
      return(walk_all(as.list(code), own))
    }
    note("functions", as.character(code[[1L]]), own)
    switch(as.character(code[[1L]]),
      `::` = , `:::` = own,
      `$` = , `@` = walk(parts[[1L]], own),
      `<-` = , `=` = if (is.call(parts[[1L]])) walk_all(rev(parts), own) else
        c(walk(parts[[2L]], own), as.character(parts[[1L]])),
      `for` = walk(parts[[3L]], c(walk(parts[[2L]], own), as.character(parts[[1L]]))),
      `if` = {
        own <- walk(parts[[1L]], own)
        intersect(walk(parts[[2L]], own), walk_all(parts[-(1:2)], own))
      },
      `function` = {
        walk_all(c(as.list(parts[[1L]]), parts[2L]), c(own, names(parts[[1L]])))
        own
      },
      walk_all(parts, own)
    )
  }
  walk(call("function", formals(f), body(f)), character())
  found
}

# What a function uses of the frames that enclose it, up to a package or, unless `global`, up to the
# workspace. R looks for a function where a name is called, and passes over other values.
outside_values <- function(f, global = TRUE) {
  frames <- list()
  frame <- environment(f)
  while (!isNamespace(frame) && !nzchar(environmentName(frame))) {
    frames <- c(frames, frame)
    frame <- parent.env(frame)
  }
  if (global && identical(frame, globalenv())) frames <- c(frames, frame)
  look_up <- function(name, mode) {
    for (frame in frames) {
      # An argument that is missing, or that fails, has no value.
      value <- tryCatch(mget(name, frame, mode), error = function(e) NULL)
      if (!is.null(value) && !identical(value[[1L]], substitute())) {
        return(value)
      }
    }
  }
  wanted <- outside_names(f)
  values <- c(lapply(setdiff(wanted$variables, "..."), look_up, "any"),
              lapply(setdiff(wanted$functions, wanted$variables), look_up, "function"))
  do.call(c, c(list(list()), values), quote = TRUE)
}

# The function in a frame of its own, which has only what it uses. The workspace and packages are
# never saved with a function, so it goes on looking there.
without_frames <- function(f, callers = list()) {
  if (!is.function(f) || is.primitive(f) || identical(environment(f), topenv(environment(f)))) {
    return(f)
  }
  frame <- new.env(parent = topenv(environment(f)))
  slim <- eval(detach_code(call("function", formals(f), body(f)), Inf), frame)
  callers <- c(callers, list(list(was = f, is = slim)))
  list2env(lapply(outside_values(f, global = FALSE), function(value) {
    known <- Find(function(caller) identical(caller$was, value), callers)
    if (is.null(known)) without_frames(value, callers) else known$is
  }), frame)
  slim
}

# A function as plain data: its code, and the vectors and functions that it takes from outside.
freeze_function <- function(f, callers = list()) {
  if (is.primitive(f)) {
    return(list(code = str2lang(deparse(f)), is.recursive = FALSE))
  }
  values <- outside_values(f)
  # A function that is already being frozen is found again through the frames of those that call it.
  is_new <- function(value) is.function(value) && !any(vapply(callers, identical, NA, value))
  functions <- Filter(is_new, values)
  home <- topenv(environment(f))
  list(code = detach_code(call("function", formals(f), body(f)), Inf),
       package = if (isNamespace(home)) getNamespaceName(home)[[1L]],
       values = Filter(is_plain_vector, values),
       is.recursive = length(functions) < length(Filter(is.function, values)),
       functions = lapply(functions, function(g) freeze_function(g, c(callers, g))))
}

thaw_function <- function(frozen, caller = NULL) {
  home <- if (is.null(frozen$package)) globalenv() else asNamespace(frozen$package)
  frame <- list2env(as.list(frozen$values), parent = if (frozen$is.recursive) caller else home)
  for (name in names(frozen$functions)) {
    assign(name, thaw_function(frozen$functions[[name]], frame), frame)
  }
  eval(frozen$code, frame)
}
