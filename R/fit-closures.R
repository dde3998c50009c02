# A closure keeps the frame in which it was made, with every variable there. So a function that a
# fit or a recipe stores is cut loose from its frames, and keeps only what it reads from them.

# The names that a function takes from outside, as list(variables, functions). A name that it
# assigns before reading it is its own, and one after `$`, `@` or `::` is no variable.
outside_names <- function(f) {
  read_names(list(), call("function", formals(f), body(f)))
}

# Adds what `code` reads to the names `seen` so far, whose `own` are those surely assigned by now.
read_names <- function(seen, code) {
  if (is.name(code)) seen$variables <- union(seen$variables, setdiff(as.character(code), seen$own))
  if (!is.call(code)) {
    return(seen)
  }
  if (!is.name(code[[1L]])) {
    return(read_each(seen, as.list(code)))
  }
  name <- as.character(code[[1L]])
  seen$functions <- union(seen$functions, setdiff(name, seen$own))
  reader <- if (name %in% names(special_readers)) special_readers[[name]] else read_each
  reader(seen, as.list(code)[-1L])
}

# An argument that is left empty, as in x[, 1], reads nothing.
read_each <- function(seen, parts) {
  Reduce(read_names, parts[!vapply(parts, identical, NA, substitute())], seen)
}

owning <- function(seen, names) {
  seen$own <- c(seen$own, as.character(names))
  seen
}

# `name[i] <- value` reads the name, as well as assigning it.
read_assignment <- function(seen, parts) {
  seen <- read_each(seen, parts[2L])
  if (is.call(parts[[1L]])) read_names(seen, parts[[1L]]) else owning(seen, parts[[1L]])
}

special_readers <- list(
  `::` = function(seen, parts) seen, `:::` = function(seen, parts) seen,
  `$` = function(seen, parts) read_each(seen, parts[1L]),
  `@` = function(seen, parts) read_each(seen, parts[1L]),
  `<-` = read_assignment, `=` = read_assignment,
  `for` = function(seen, parts) read_each(read_assignment(seen, parts), parts[3L]),
  `if` = function(seen, parts) {
    seen <- read_each(seen, parts[1L])
    first <- read_each(seen, parts[2L])
    second <- read_each(replace(first, "own", list(seen$own)), parts[-(1:2)])
    replace(second, "own", list(intersect(first$own, second$own)))
  },
  `function` = function(seen, parts) {
    inside <- read_each(owning(seen, names(parts[[1L]])), c(as.list(parts[[1L]]), parts[2L]))
    replace(inside, "own", list(seen$own))
  }
)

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
