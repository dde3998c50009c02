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

# `name` is the exported function that was called, however the user reached it.
detach_call <- function(call, name) {
  if (!identical(call[[1L]], as.name(name))) call[[1L]] <- call("::", quote(rbmnet), as.name(name))
  if (!is.language(call[["x"]])) call[["x"]] <- as.name("<not kept>")
  detach_code(call)
}

# A function as plain data: its code, and the vectors and functions that it takes from outside.
freeze_function <- function(f, callers = list()) {
  if (is.primitive(f)) {
    return(list(code = str2lang(deparse(f)), is.recursive = FALSE))
  }
  wanted <- unique(c(all.names(body(f)), unlist(lapply(formals(f), all.names))))
  wanted <- setdiff(wanted, c(names(formals(f)), "..."))
  own <- Filter(function(name) is_bound_outside_packages(name, environment(f)), wanted)
  values <- lapply(stats::setNames(nm = own), function(name) {
    tryCatch(get(name, environment(f)), error = function(e) emptyenv())
  })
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

is_bound_outside_packages <- function(name, frame) {
  while (!isNamespace(frame) && !identical(frame, baseenv()) && !identical(frame, emptyenv())) {
    if (exists(name, frame, inherits = FALSE)) {
      return(TRUE)
    }
    frame <- if (identical(frame, globalenv())) emptyenv() else parent.env(frame)
  }
  FALSE
}

thaw_function <- function(frozen, caller = NULL) {
  home <- if (is.null(frozen$package)) globalenv() else asNamespace(frozen$package)
  frame <- list2env(as.list(frozen$values), parent = if (frozen$is.recursive) caller else home)
  for (name in names(frozen$functions)) {
    assign(name, thaw_function(frozen$functions[[name]], frame), frame)
  }
  eval(frozen$code, frame)
}
