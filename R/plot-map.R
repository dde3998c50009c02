# Maps of rows by samples, under bars that annotate the samples.

# A named list of factors, each with a legible number of levels and no NA.
check_annotation <- function(annotation, input) {
  if (is.null(annotation)) {
    return(list())
  }
  columns <- sample_columns(annotation, "annotation", input)
  columns <- Map(clinical_column, columns, paste0("`", names(columns), "`"))
  kinds <- vapply(columns, clinical_kind, "")
  is_valid <- kinds %in% c("number", "date", "group")
  if (!all(is_valid)) {
    reasons <- vapply(columns[!is_valid], function(column) {
      c(attr(column, "why"), "a survival outcome")[1L]
    }, "")
    abort("`annotation` must hold vectors of numbers, dates or groups, unlike ",
          list_some(paste0("`", names(reasons), "` (", reasons, ")")), ". Leave these out.")
  }
  if (all(vapply(columns, function(column) all(is.na(column)), NA))) {
    abort("`annotation` has no value for any sample of `newx`. Name them alike.")
  }
  if (is.null(ncol(annotation)) || identical(names(columns), "annotation")) names(columns) <- ""
  lapply(columns, annotation_groups)
}

annotation_groups <- function(values) {
  is_graded <- is.ordered(values)
  if (!is.factor(values) && length(unique(values)) > 8L) {
    breaks <- unique(stats::quantile(unclass(values), na.rm = TRUE))
    is_graded <- length(breaks) > 2L && !anyNA(breaks)
    digits <- 3L + 3L * any(abs(breaks) >= 1000, na.rm = TRUE)
    dates <- if (inherits(values, "Date")) make.unique(paste("to", .Date(breaks[-1L])))
    if (is_graded) {
      values <- cut(unclass(values), breaks, dates, include.lowest = TRUE, dig.lab = digits)
    }
  }
  groups <- as.character(values)
  levels <- levels(factor(values))
  if (length(levels) > 32L) {
    levels <- c(names(sort(-table(groups)))[1:31], "(other)")
    groups[!is.na(groups) & !groups %in% levels] <- "(other)"
  }
  groups[is.na(groups)] <- "(unknown)"
  droplevels(factor(groups, union(levels, "(unknown)"), ordered = is_graded))
}

# Graded groups go from light to dark. Beyond eight groups the safe colours return as tints.
group_colours <- function(groups) {
  is_known <- levels(groups) != "(unknown)"
  count <- sum(is_known)
  colours <- if (is.ordered(groups)) {
    rev(grDevices::hcl.colors(max(count, 2L), "viridis"))[seq_len(count)]
  } else {
    tint <- rep(c(0, 0.6, 0.3, 0.8)[(seq_len(count) - 1L) %/% 8L %% 4L + 1L], each = 3L)
    grDevices::rgb(t(grDevices::col2rgb(safe_colours(count)) * (1 - tint) + 255 * tint),
                   maxColorValue = 255)
  }
  replace(rep("grey75", nlevels(groups)), is_known, colours)
}

# By the first bar's group, if `grouped`, and then by the columns of `keys`.
order_samples <- function(keys, bars, grouped) {
  first <- if (check_flag(grouped, "grouped")) utils::head(bars, 1L)
  do.call(order, unname(c(first, as.data.frame(keys))))
}

diverging_ramp <- function() {
  grDevices::hcl.colors(51L, "Blue-Red 3")[4:48]
}

# Values from -1 to 1, in the shape that they came in.
diverging_colours <- function(values) {
  ramp <- diverging_ramp()
  values[] <- ramp[round((pmax(pmin(values, 1), -1) + 1) / 2 * (length(ramp) - 1L)) + 1L]
  values
}

# `map` has `cells` (colours, samples by rows), the rows' `labels`, and `keys` (lists of colours
# named by their meaning); perhaps `marks` (colours, or NA) and `sections` (a name for each row).
draw_map <- function(map, bars, grouped, style) {
  figure <- graphics::par("fin")
  line <- graphics::par("csi")
  nsamples <- nrow(map$cells)
  nrows <- ncol(map$cells)
  height <- max(figure[2L] - 5.5 * line, line)
  bar_inches <- min(0.9 * line, 0.4 * height / max(length(bars), 1L))
  map_inches <- height - bar_inches * length(bars)
  runs <- rle(c(character(), map$sections))
  rows <- margin_labels(map$labels, map_inches, figure[1L] / 5)
  sections <- margin_labels(runs$values, map_inches, figure[1L] / 5.5)
  titles <- margin_labels(names(bars), bar_inches, figure[1L] / 5, 1L)
  key <- map_key(c(map$keys, lapply(bars, function(groups) {
    stats::setNames(group_colours(groups), levels(groups))
  })), height)
  left <- max(rows$lines + sections$lines + 0.9 * (length(runs$values) > 0L), titles$lines) + 0.8
  old <- graphics::par(mar = c(2.5, left + 2 * !is.null(style$ylab), 3, key$lines))
  on.exit(graphics::par(old))
  bar <- bar_inches / map_inches * nrows
  open_frame(style[names(style) != "ylab"], xlim = c(0, nsamples),
             ylim = c(nrows, -bar * length(bars)), xaxs = "i", yaxs = "i", axes = FALSE,
             xlab = count_of(nsamples, "sample"), ylab = "", mgp = c(1, 0.4, 0))
  graphics::title(ylab = style$ylab, line = left + 0.5)
  draw_cells(map$cells, 0, nrows)
  if (!is.null(map$marks)) draw_marks(map$marks)
  draw_labels(rows, 2L, seq_len(nrows) - 0.5)
  if (length(runs$values) > 0L) draw_sections(runs$lengths, sections, rows$lines + 0.9)
  for (k in seq_along(bars)) {
    top <- -bar * (length(bars) - k + 1L)
    draw_cells(cbind(group_colours(bars[[k]])[bars[[k]]]), top, top + 0.8 * bar)
  }
  if (length(bars) > 0L) {
    draw_labels(titles, 2L, -bar * (rev(seq_along(bars)) - 0.4))
    # Among marks, a black line would pass for a mutation.
    edge <- if (all(is.na(map$marks))) "black" else "white"
    if (grouped) draw_group_edges(bars[[1L]], nrows, edge)
  }
  draw_key_columns(key)
}

# Samples by rows of colours, between two heights. NA is an unknown value.
draw_cells <- function(colours, top, bottom) {
  colours[is.na(colours)] <- unknown_colour
  palette <- unique(as.vector(colours))
  graphics::image(0:nrow(colours), seq(top, bottom, length.out = ncol(colours) + 1L),
                  matrix(match(colours, palette), nrow(colours)), col = palette, add = TRUE,
                  breaks = seq(0.5, length(palette) + 0.5),
                  useRaster = identical(grDevices::dev.capabilities()$rasterImage, "yes"))
}

unknown_colour <- "grey55"

# Not as a raster, which loses a lone mutation where there are more samples than pixels.
draw_marks <- function(marks) {
  at <- which(!is.na(marks), arr.ind = TRUE)
  graphics::rect(at[, 1L] - 1, at[, 2L] - 0.88, at[, 1L], at[, 2L] - 0.12, col = marks[at],
                 border = marks[at], lwd = 0.3)
}

draw_sections <- function(sizes, labels, line) {
  ends <- cumsum(sizes)
  graphics::abline(h = ends[-length(ends)], col = "white", lwd = if (max(sizes) > 2L) 3 else 1)
  draw_labels(labels, 2L, ends - sizes / 2, line)
  edge <- graphics::grconvertX(graphics::grconvertX(0, "npc", "inches") -
                                 (line - 0.3) * graphics::par("csi"), "inches")
  graphics::segments(edge, ends - sizes + 0.2, y1 = ends - 0.2, xpd = NA)
}

# The groups run in the legend's order, and are named where there is room.
draw_group_edges <- function(groups, nrows, colour) {
  ends <- cumsum(table(groups))
  starts <- c(0, ends[-length(ends)])
  graphics::segments(replace(starts, 1L, NA), 0, y1 = nrows, col = colour)
  labels <- shorten_labels(levels(groups))
  labels[graphics::strwidth(labels, cex = 0.7) > ends - starts] <- ""
  graphics::axis(3L, (starts + ends) / 2, labels, tick = FALSE, line = -0.9, cex.axis = 0.7,
                 gap.axis = 0)
}

# Legends, one under another, in as many columns as keep them legible in `height` inches.
map_key <- function(keys, height) {
  line <- graphics::par("csi")
  entries <- do.call(rbind, Map(function(key, title) {
    data.frame(text = c(title, names(key)), fill = c(NA, unname(key)))
  }, keys, names(keys)))
  size <- function(columns) min(0.8, height / line / ceiling(nrow(entries) / columns) / 0.95)
  columns <- c(which(vapply(1:3, size, 1) >= 0.55), 3L)[1L]
  cex <- size(columns)
  entries$text <- fit_labels(entries$text, graphics::par("fin")[1L] / (4 + 2 * columns), cex)
  width <- max(graphics::strwidth(entries$text, "inches", cex)) + 1.4 * cex * line
  list(entries = entries, cex = cex, width = width, columns = columns,
       lines = columns * width / line + 0.8)
}

draw_key_columns <- function(key) {
  entries <- key$entries
  step <- 0.95 * key$cex * graphics::par("csi")
  place <- seq_len(nrow(entries)) - 1L
  depth <- ceiling(nrow(entries) / key$columns)
  left <- graphics::grconvertX(1, "npc", "inches") + 0.1 + place %/% depth * key$width
  middle <- graphics::grconvertY(1, "npc", "inches") - (place %% depth + 0.5) * step
  x <- function(shift) graphics::grconvertX(left + shift * step, "inches")
  y <- function(shift) graphics::grconvertY(middle + shift * step, "inches")
  is_title <- is.na(entries$fill)
  graphics::rect(x(0), y(-0.36), x(0.72), y(0.36), col = entries$fill, lwd = 0.5, xpd = NA,
                 border = ifelse(is_title, NA, "grey60"))
  graphics::text(x(1 - is_title), y(0), entries$text, adj = 0, font = 1L + is_title, cex = key$cex,
                 xpd = NA)
}
