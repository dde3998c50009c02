planted <- planted_labels(60)
x <- planted$x

test_that("bad labels are clear errors", {
  expect_refusal(dbnet(x, planted$class[-1]), "each of the 60 samples, not 59")
  expect_refusal(dbnet(x, cbind(time = 1:59, status = 1)), "each of the 60 samples, not 59")
  expect_refusal(dbnet(x, rep("a", 60)), "at least two classes")
  expect_refusal(dbnet(x, rep(NA, 60)), "at least 2 samples")
  expect_refusal(dbnet(x, rownames(x)), "a class of its own")
  expect_refusal(dbnet(x, rep(2.5, 60)), "must vary")
  expect_refusal(dbnet(x, c(Inf, 1:59)), "Inf for s1")
  expect_refusal(dbnet(x, x), "must be a factor")
  expect_refusal(dbnet(x, cbind(time = 1:60, status = 0)), "no events")
  expect_refusal(dbnet(x, cbind(time = 1:60, status = 1:60 == 60)), "still at risk")
  expect_refusal(dbnet(x, cbind(time = -1:58, status = 1)), "not -1")
  expect_refusal(dbnet(x, cbind(time = 1:60, status = 1:2)), "not 2")
  expect_refusal(dbnet(x, planted$class, family = "binomial"), "needs two classes")
  expect_refusal(dbnet(x, planted$class, family = "cox"), "Surv")
  expect_refusal(dbnet(x, family = "binomial"), "x.family")
})

test_that("a Surv object is read as its times and events", {
  skip_if_not_installed("survival")
  time <- c(0, 0, NA, 4:60)
  status <- rep(c(1, 0, 1), 20)
  expect_identical(small_dbnet(x, survival::Surv(time, status + 1))$layers,
                   small_dbnet(x, cbind(status, time))$layers)
  expect_refusal(dbnet(x, survival::Surv(time, time + 1, status)), "right-censored")
})

test_that("the response is read as any clinical column is", {
  skip_if_not_installed("survival")
  read <- function(y) as_response(y, NULL, as_input(x))
  expect_message(coded <- read(replace(planted$class, 1:4, "[Not Available]")), "in 4 samples")
  expect_identical(coded, read(replace(planted$class, 1:4, NA)))
  table <- data.frame(sample_id = rownames(x), class = planted$class)
  expect_identical(read(table[60:1, ]), read(planted$class))
  expect_refusal(read(cbind(table, age = 1:60)), "a table of 2 variables")
  expect_refusal(read(as.Date("2020-01-01") + 1:60), "not dates")

  died <- rep(c(TRUE, FALSE), 30)
  outcome <- read(survival::Surv(1:60, died))
  expect_identical(read(survival::Surv(1:60, factor(ifelse(died, "DECEASED", "LIVING")))), outcome)
  expect_message(joined <- read(data.frame(OS_MONTHS = 1:60, OS_STATUS = died)), "one survival")
  expect_identical(joined, outcome)
  expect_refusal(read(survival::Surv(ifelse(died, 1:60, NA), died)), "last follow-up")
  expect_refusal(read(structure(survival::Surv(1:60, died), strata = 1:60)), "still at risk")
})

test_that("normal tissue takes no label of its patient's, and a death counts once", {
  skip_if_not_installed("survival")
  patients <- sprintf("TCGA-AB-%04d", 1:40)
  input <- as_input(x)
  input$samples <- paste0(patients[c(1:40, 1:20)], rep(c("-01", "-06", "-11"), c(40, 10, 10)))
  classes <- as_response(setNames(planted$class[1:40], patients), NULL, input)
  expect_identical(which(classes$is.labelled), 1:50)
  expect_message(outcome <- as_response(survival::Surv(1:60, rep(1, 60)), NULL, input), "once")
  expect_identical(which(outcome$is.labelled), 1:40)
})

test_that("validation samples are matched by name, and keep a patient on one side", {
  input <- as_input(x)
  input$samples <- as.character(1001:1060)
  response <- as_response(planted$class, NULL, input)
  held <- function(validation) which(validation_samples(validation, response, input))
  expect_identical(held(rev(setNames(1:60 <= 12, input$samples))), 1:12)
  expect_identical(held(data.frame(id = 1060:1001, held = 60:1 <= 12)), 1:12)
  for (ids in list(1012:1001, factor(1001:1012), paste0("X", 1001:1012), 1:12)) {
    expect_identical(held(ids), 1:12)
  }
  expect_refusal(held(c(1001, 2001)), "not 2001")
  expect_refusal(held(setNames(1:59 <= 12, 1001:1059)), "lacks 1060")

  input$samples <- sprintf("TCGA-AB-%04d-%s", rep(1:30, 2), rep(c("01", "06"), each = 30))
  expect_identical(held(sprintf("TCGA-AB-%04d", 1:6)), c(1:6, 31:36))
  expect_message(expect_identical(held(1:6), c(1:6, 31:36)), "each patient on one side")
})

test_that("a class of one member is trained on, with a warning, and an empty one is dropped", {
  y <- factor(replace(planted$class, 7, "rare"), c("rare", "c", "none", "b", "a"))
  expect_warning(net <- small_dbnet(x, y, validation = 0.6), "have one: rare",
                 class = "rbmnet_warning")
  expect_false(7 %in% net$validation)
  expect_identical(levels(predict(net, x, "class")), c("rare", "c", "b", "a"))
  expect_refusal(suppressWarnings(dbnet(x, y, validation = 1:10)), "sample of class rare")
})

test_that("bad options are clear errors", {
  y <- planted$class
  expect_refusal(dbnet(x, y, layers = c(4, 0)), "In layer 2: `layers`")
  expect_refusal(dbnet(x, y, layers = c(8, 4), cardinality = 5), "In layer 2: `cardinality`")
  expect_refusal(dbnet(x, y, cardinality = c(4, 2)), "list with one for each of the 2 layers")
  expect_refusal(dbnet(x, y, lambda = list(1)), "list with one for each of the 2 layers")
  expect_refusal(dbnet(x, y, validation = 61), "not 61")
  expect_refusal(dbnet(x, y, validation = 1:60), "to train on")
  expect_refusal(dbnet(x, y, validation = 0, finetune = list(lambda = 1:2)), "needs `validation`")
  expect_refusal(dbnet(x, y, layer = 3), "Did you mean `layers`")
  expect_refusal(finetune.control(patients = 3), "Unknown argument")

  net <- small_dbnet(x)
  expect_refusal(predict(net, x, "class"), "trained on classes")
  expect_refusal(predict(net, x, s = 1), "Unknown argument")
  expect_refusal(coef(net, "output"), "from 1 to 1")
  expect_refusal(plot(net), "not fine-tuned")
  expect_refusal(signatures(net, s = 0.1), "Leave it out")
  expect_refusal(assess.rbmnet(net, x), "not a network")
})

test_that("odd shapes and options give a valid network or a classed error", {
  set.seed(1)
  one_of <- function(...) sample(list(...), 1)[[1]]
  withr::local_pdf(NULL)
  fitted <- 0
  for (trial in 1:60) {
    n <- one_of(2, 3, 9, 25, 25, 25)
    p <- one_of(1, 2, 7)
    x <- matrix(one_of(rnorm(n * p), rbinom(n * p, 1, 0.3), 1e8 * rnorm(n * p), rep(1, n * p)), n)
    x[sample(n * p, one_of(0, 0, n %/% 2))] <- NA
    y <- one_of(NULL, rnorm(n), rbinom(n, 1, 0.5), sample(c("a", "b", "c", NA), n, TRUE),
                cbind(time = rpois(n, 1), status = rbinom(n, 1, 0.5)))
    given <- list(one_of(x, Matrix::Matrix(x, sparse = TRUE), as.data.frame(x)), y,
                  layers = one_of(1, 3, c(3, 1), c(2, 4, 2)), alpha = one_of(0, 0.5, 1),
                  lambda = one_of(NULL, 0, 10), standardize = one_of(TRUE, FALSE),
                  cardinality = one_of(NULL, NULL, 1, c(min = 1, max = 1)),
                  sparsity = one_of(NULL, NULL, 0.25), weights = one_of(NULL, rpois(n, 2)),
                  control = list(method = one_of("ml", "cd"), maxit = 20))
    if (!is.null(y)) {
      given$validation <- one_of(0, 0.2, 0.9, 1)
      given$finetune <- list(lambda = one_of(NULL, 0, 1e6), maxit = one_of(0, 1, 30))
    }
    net <- tryCatch(suppressWarnings(do.call(dbnet, given), "rbmnet_warning"),
                    rbmnet_error = function(e) NULL)
    if (is.null(net)) next
    fitted <- fitted + 1
    link <- suppressWarnings(predict(net, x), "rbmnet_warning")
    expect_true(nrow(link) == n && all(is.finite(link), is.finite(coef(net)@x)))
    expect_s3_class(signatures(net), "data.frame")
    expect_output(print(net), "Deep belief network")
    if (NROW(net$history) > 0) expect_identical(plot(net), net$history)
  }
  expect_gt(fitted, 25)
})
