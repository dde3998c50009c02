# Survival outcomes: a Surv, or a time beside its status in a clinical table.

is_outcome_matrix <- function(column) {
  is.matrix(column) && ncol(column) == 2L && setequal(colnames(column), c("time", "status"))
}

# A plain right-censored Surv. It keeps the attribute "strata" that glmnet::stratifySurv() gives.
survival_column <- function(column, name) {
  require_package("survival", "A survival outcome")
  type <- c(attr(column, "type"), "right")[1L]
  if (!type %in% c("right", "mright")) {
    abort(name, " must be right-censored, as from Surv(time, event), not of type ",
          describe_value(type), ".")
  }
  time <- unname(unclass(column)[, "time"])
  status <- unname(unclass(column)[, "status"])
  if (type == "mright") status <- factor_events(status, column, name)
  if (!all(status %in% c(0, 1, NA))) {
    abort(name, " must have a status of 1 for an event or 0 for a censored time, not ",
          list_some(setdiff(status, c(0, 1, NA))), ".")
  }
  check_times(time, status, name)
  strata <- unless_null(attr(column, "strata"), factor)
  time[is.na(strata)] <- NA
  structure(cbind(time = as.double(time), status = as.double(status)), type = "right",
            strata = strata, class = "Surv")
}

# Surv() takes the first level of a factor for censoring, whatever it says: of DECEASED and LIVING,
# that is the wrong one. So the levels are read by their meaning.
factor_events <- function(codes, outcome, name) {
  levels <- attr(outcome, "inputAttributes")$event$levels
  events <- if (!is.null(levels)) status_events(levels[codes + 1L])
  if (is.null(events)) {
    abort(name, " has a factor as its status, and its levels (",
          list_some(union(levels, attr(outcome, "states"))), ") do not say which is the event. ",
          'Give Surv() a logical status, as in Surv(time, status == "relapse").')
  }
  events
}

check_times <- function(time, status, name) {
  if (!is.numeric(time) || any(is.infinite(time) | time < 0, na.rm = TRUE)) {
    abort(name, " must have finite times of at least 0, not ",
          list_some(time[which(!is.finite(time) & !is.na(time) | time < 0)]),
          ". Set unknown times to NA.")
  }
  is_untimed <- time %in% c(0, NA)
  censored <- is_untimed[status %in% 0]
  has_timed_events <- isTRUE(mean(is_untimed[status %in% 1]) < 0.5)
  if (has_timed_events && sum(censored) >= 3L && mean(censored) > 0.5) {
    abort(name, " has no time for ", sum(censored), " of its ", length(censored), " censored ",
          "samples, which would leave mainly the dead. Give the living their time of last ",
          "follow-up, as in ifelse(dead, days_to_death, days_to_last_follow_up).")
  }
}

# As name_key() spells them.
status_words <- list(
  censored = c("false", "no", "n", "alive", "living", "censored", "censor", "noevent",
               "diseasefree", "progressionfree", "notrecurred", "norecurrence", "norelapse",
               "aliveordeadtumorfree"),
  event = c("true", "yes", "y", "dead", "deceased", "died", "death", "event", "deadwithtumor",
            "recurred", "recurrence", "relapse", "relapsed", "progressed", "progression",
            "recurredprogressed")
)

# 1 for an event, 0 for a censored time and NA for neither; NULL if the column is not a status.
# cBioPortal writes the number before the word, as in "1:DECEASED". As in Surv(), a column of 1 and
# 2 has 2 for the event.
status_events <- function(column) {
  if (!is.atomic(column) || NCOL(column) != 1L) {
    return(NULL)
  }
  text <- trimws(as.character(column))
  keys <- name_key(sub("^([01]) *:.*", "\\1", text))
  keys[is_missing_answer(text)] <- NA
  codes <- if ("2" %in% keys) c("1", "2") else c("0", "1")
  events <- rep(NA_real_, length(keys))
  events[keys %in% c(codes[1L], status_words$censored)] <- 0
  events[keys %in% c(codes[2L], status_words$event)] <- 1
  is_read <- is.na(keys) | (!is.na(events) & !grepl("^-|^[0-9]*[.]", text))
  if (all(is_read) && !all(is.na(keys))) events
}

## A time beside its status

# The columns, with each time and its status replaced by one Surv, named for the endpoint.
join_outcomes <- function(columns, name) {
  names <- outcome_names(names(columns))
  events <- lapply(seq_along(columns), function(k) {
    if (names$role[k] == "status") status_events(columns[[k]])
  })
  times <- lapply(seq_along(columns), function(k) {
    if (!names$role[k] %in% c("status", "other")) follow_up_times(columns[[k]])
  })
  is_read <- lengths(events) + lengths(times) > 0L
  outcomes <- list()
  for (endpoint in unique(names$endpoint[is_read])) {
    own <- which(is_read & names$endpoint == endpoint)
    used <- outcome_columns(own, names)
    if (is.null(used)) next
    source <- paste0("`", names(columns)[c(used[-1L], used[1L])], "`", collapse = ", ")
    outcome <- joined_outcome(events[[used[1L]]], times[used[-1L]], names$role[used[-1L]],
                              paste0("The outcome in columns ", source, " of `", name, "`"))
    outcomes[[endpoint]] <- list(outcome = outcome, source = source, replaces = own)
  }
  replace_by_outcomes(columns, outcomes)
}

# The status and then the times that make an outcome, among one endpoint's columns; or NULL.
outcome_columns <- function(own, names) {
  own <- own[order(names$is.vital[own])]
  role <- names$role[own]
  times <- if ("time" %in% role) own[match("time", role)] else own[role != "status"]
  if ("status" %in% role && length(times) > 0L) c(own[match("status", role)], times)
}

# The GDC gives the days to death for the dead, and to the last follow-up for the living.
joined_outcome <- function(events, times, roles, name) {
  latest <- function(is_used) do.call(pmax, c(times[is_used], list(NA_real_, na.rm = TRUE)))
  time <- ifelse(events == 1, latest(roles != "contact"), latest(roles != "death"))
  survival_column(cbind(time = time, status = events), name)
}

# TCGA has a few negative times of follow-up. They are errors of entry, and so unknown.
follow_up_times <- function(column) {
  if (is_plain_text(column)) {
    text <- trimws(as.character(column))
    column <- plain_numbers(text)
    if (any(is.na(column) & !is_missing_answer(text))) column <- NULL
  }
  if ((is.numeric(column) || inherits(column, "difftime")) && is.null(dim(column))) {
    replace(as.double(column), which(column < 0), NA)
  }
}

replace_by_outcomes <- function(columns, outcomes) {
  if (length(outcomes) == 0L) {
    return(columns)
  }
  field <- function(name) lapply(outcomes, `[[`, name)
  kept <- columns[-unlist(field("replaces"))]
  # A user may have made a Surv of the same columns, and Xena gives OS again without its name.
  plain <- function(column) if (inherits(column, "Surv")) as.double(unclass(column))
  is_new <- vapply(names(outcomes), function(endpoint) {
    others <- c(kept, if (endpoint == "survival") field("outcome")[names(outcomes) != endpoint])
    !any(vapply(lapply(others, plain), identical, NA, plain(outcomes[[endpoint]]$outcome)))
  }, NA)
  outcomes <- outcomes[is_new]
  names(outcomes) <- utils::tail(make.unique(c(names(kept), names(outcomes))), length(outcomes))
  if (length(outcomes) > 0L) {
    inform("Took a time and its status as one survival outcome: ",
           paste0("`", names(outcomes), "` from ", field("source"), collapse = "; "), ".")
  }
  c(kept, field("outcome"))
}

# Endpoints, by what is left of a column's name without the words for a time or a status. Only
# these are joined, since `smoking_status` beside `smoking_years` is no outcome.
endpoint_names <- c(
  OS = "os|overall|vital|death|dead", DSS = "dss|diseasespecific", DFS = "dfs|diseasefree",
  PFS = "pfs|progress(ion)?(free)?", RFS = "rfs|(relapse|recurrence)(free)?", DFI = "dfi",
  PFI = "pfi", EFS = "efs|free", DMFS = "dmfs|(distant)?metastasis(free)?", survival = ""
)

# For each name, its `endpoint` and its `role`: "time", "status", the GDC's days to "death" or to
# the last "contact", or "other". An endpoint's own status is preferred to one that `is.vital`.
outcome_names <- function(names) {
  # The GDC and Firehose put a table's name beside a column's, and read.delim() an X before a "_".
  tables <- "demographic|diagnoses|follow_?ups|patient"
  names <- gsub(paste0("^(", tables, ")[.]|[.](", tables, ")$|^X_|:ch1$"), "", names)
  words <- strsplit(tolower(gsub("([a-z])([A-Z])", "\\1 \\2", names)), "[^a-z0-9]+")
  time_words <- c("time", "days", "day", "months", "month", "years", "year", "futime")
  other_words <- c("status", "event", "ind", "indicator", "fustat", "survival", "surv", "of", "to",
                   "in", "follow", "up", "followup", "fu")
  has <- function(wanted) vapply(words, function(own) any(own %in% wanted), NA)
  stems <- vapply(lapply(words, setdiff, c(time_words, other_words)), paste, "", collapse = "")
  endpoint <- vapply(stems, USE.NAMES = FALSE, FUN.VALUE = "", function(stem) {
    names(endpoint_names)[match(TRUE, vapply(paste0("^(", endpoint_names, ")$"), grepl, NA, stem))]
  })
  keys <- name_key(names)
  # Older Xena tables have the time in `_OS`, and the status in `_OS_IND`.
  is_time <- has(time_words) | paste0(keys, "ind") %in% keys
  role <- ifelse(is_time, "time", "status")
  is_named <- nzchar(stems) | has(c("time", "futime", "fustat", "status", "event", "survival",
                                    "surv", "followup", "follow", "fu"))
  role[is.na(endpoint) | !is_named | has("year")] <- "other"
  role[grepl("^(daystodeath|deathdaysto)$", keys)] <- "death"
  role[grepl("^((daysto|days)last(followup|contact|knownalive)|lastcontactdaysto)$", keys)] <-
    "contact"
  endpoint[role %in% c("death", "contact")] <- "OS"
  is_vital <- stems %in% c("vital", "death", "dead")
  # For want of a better partner, `time` goes with `vital_status`, and `status` with `os_time`.
  sides <- function(name) unique(role[endpoint %in% name & role != "other"] == "status")
  if (length(sides("survival")) == 1L && identical(sides("OS"), !sides("survival"))) {
    endpoint[endpoint %in% "survival"] <- "OS"
  }
  list(endpoint = endpoint, role = role, is.vital = is_vital)
}
