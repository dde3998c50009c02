# Markdown in which users' text stays text, and its rendering as one HTML page.
#
# The page is written as plain Markdown, never as R Markdown, so knitr runs no part of it.

# Every character but a letter, a digit or a space becomes a numeric reference such as &#42;. Pandoc
# reads that as the character itself and never as markup, in a heading, a table or anywhere else.
md_text <- function(text) {
  text <- valid_text(as.character(text))
  distinct <- unique(text)
  escaped <- vapply(distinct, USE.NAMES = FALSE, FUN.VALUE = "", function(one) {
    codes <- if (!is.na(one)) utf8ToInt(one)
    codes[codes < 32L | codes %in% 127:159] <- 32L
    is_plain <- codes %in% c(32L, 48:57, 65:90, 97:122)
    trimws(paste(ifelse(is_plain, intToUtf8(codes, TRUE), paste0("&#", codes, ";")), collapse = ""))
  })
  escaped[match(text, distinct)]
}

md_number <- function(values, format = "%.2f") {
  ifelse(is.na(values), "", sub("^-", "&minus;", sprintf(format, values)))
}

md_percent <- function(shares, digits = 0L) {
  md_number(100 * shares, paste0("%.", digits, "f%%"))
}

md_p_value <- function(values) {
  ifelse(values < 1e-300 & !is.na(values), "&lt;1e-300",
         md_number(values, ifelse(values < 0.001 & !is.na(values), "%.0e", "%.2g")))
}

# "a, b and c"
md_list <- function(items) {
  last <- length(items)
  if (last < 2L) items else paste(toString(items[-last]), "and", items[last])
}

# Each function below gives lines that end in a blank one.
md_paragraph <- function(...) {
  c(paste0(...), "")
}

md_box <- function(class, lines) {
  if (length(lines) > 0L) c(paste("::::", class), lines, "::::", "")
}

# `columns` is a named list of Markdown, in which NULL is left out. Those in `left` are words, and
# the rest numbers.
md_table <- function(columns, left = 1L) {
  is_left <- seq_along(columns) %in% left | names(columns) %in% left
  is_shown <- lengths(columns) > 0L
  row <- function(cells) paste("|", do.call(paste, c(unname(as.list(cells)), sep = " | ")), "|")
  md_box("table", c(row(names(columns)[is_shown]), row(ifelse(is_left, ":--", "--:")[is_shown]),
                    row(columns[is_shown]), ""))
}

# Gives a function that draws a figure into `folder`, at a size in inches, and returns its Markdown.
figure_writer <- function(folder) {
  count <- 0L
  function(draw, caption, width, height) {
    count <<- count + 1L
    name <- paste0("figure", count, ".png")
    withr::with_png(file.path(folder, name), draw, width = width, height = height, units = "in",
                    res = 144, pointsize = 11)
    md_paragraph("![", caption, "](", name, "){width=", round(96 * width), "}")
  }
}

# The lines of the HTML page, with the figures of `folder` inside it.
render_page <- function(lines, title, folder) {
  source <- file.path(folder, "report.md")
  writeLines(c("---", paste0('title: "', md_text(title), '"'), "---", "", lines), source)
  format <- rmarkdown::html_document(
    template = system.file("report", "page.html", package = "rbmnet"), self_contained = TRUE,
    theme = NULL, highlight = NULL, mathjax = NULL, section_divs = TRUE,
    md_extensions = "-smart-autolink_bare_uris",
    # Pandoc would fix the widths of a table's columns if its lines were longer than this.
    pandoc_args = c("--columns=100000", "--wrap=none")
  )
  page <- tryCatch(rmarkdown::render(source, format, quiet = TRUE), error = function(e) {
    abort("pandoc could not make the page: ", conditionMessage(e), ". Check that it runs, and ",
          "that there is room in ", dirname(folder), ".")
  })
  readLines(page, encoding = "UTF-8", warn = FALSE)
}
