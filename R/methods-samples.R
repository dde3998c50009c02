# What the methods share that take new samples.

# list(chosen, input) at one lambda, for a method whose `...` hold both the choice of a model and
# predict()'s options for `newx`. `argument` is the method's name for the samples.
select_samples <- function(object, newx, s, dots, work, known = NULL, use = "hidden",
                           argument = "newx") {
  options <- newx_defaults()
  is_option <- is_named_in(dots, names(options))
  known <- c(known, "s", "gamma", "exact", "x", names(options))
  others <- dots[!is_option & !is_named_in(dots, c("exact", "x"))]
  path <- do.call(select_path, c(list(object, s), others, list(known = known)), quote = TRUE)
  choice <- dots[is_named_in(dots, c("gamma", "exact", "x"))]
  chosen <- do.call(select_models, c(list(path$fit, path$s, single = work), choice), quote = TRUE)
  if (is.null(newx)) {
    abort(work, " needs the samples as `", argument, "`, because a fit keeps no copy of its data.")
  }
  list(chosen = chosen, input = prepare_samples(chosen, newx, dots[is_option], use))
}

newx_defaults <- function() {
  options <- setdiff(names(formals(prepare_newx)), c("chosen", "newx", "use"))
  lapply(formals(predict.rbmnet)[options], eval)
}

prepare_samples <- function(chosen, newx, given, use = "hidden") {
  options <- replace(newx_defaults(), names(given), given)
  do.call(prepare_newx, c(list(chosen, newx, use = use), options), quote = TRUE)
}

unit_scores <- function(chosen, input, units, type = "link") {
  predict_hidden(chosen, input, type, stats::setNames(units, unit_names(chosen$fit)[units]))
}
