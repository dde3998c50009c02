planted <- planted_labels()
fresh <- planted_labels(400, seed = 2)
x <- planted$x

test_that("each kind of response is inferred and learned", {
  net <- small_dbnet(x, planted$class, layers = c(5, 4))
  expect_identical(net$family, "multinomial")
  expect_gt(mean(predict(net, fresh$x, "class") == fresh$class), 0.95)
  expect_equal(unname(rowSums(predict(net, fresh$x, "response"))), rep(1, 400))

  net <- small_dbnet(x, planted$causes[, 3])
  expect_identical(net$family, "binomial")
  expect_gt(mean(predict(net, fresh$x, "class") == fresh$causes[, 3]), 0.95)
  expect_equal(predict(net, fresh$x, "response"), plogis(predict(net, fresh$x)))

  net <- small_dbnet(x, 100 + drop(planted$causes %*% c(5, -3, 1)))
  expect_identical(net$family, "gaussian")
  expect_lt(mean((predict(net, fresh$x) - 100 - fresh$causes %*% c(5, -3, 1))^2), 0.5)

  time <- floor(rexp(160, exp(2 * planted$causes[, 1])) * 20)
  net <- small_dbnet(x, cbind(time = time, status = rbinom(160, 1, 0.8)))
  expect_identical(net$family, "cox")
  expect_gt(cor(predict(net, fresh$x)[, 1], fresh$causes[, 1]), 0.85)
  expect_equal(predict(net, fresh$x, "response"), exp(predict(net, fresh$x)))
})

test_that("fine-tuning improves on saturated layers, and finds a feature that they ignore", {
  accuracy <- function(net) mean(predict(net, fresh$x, "class") == fresh$lone)
  frozen <- small_dbnet(x, planted$lone, layers = 3, lambda = 0.15,
                        finetune = finetune.control(maxit = 0))
  expect_gt(median(abs(predict(frozen, x, layer = 1))), 5)
  expect_equal(coef(frozen), coef(frozen$pretrained[[1]]))
  expect_lt(accuracy(frozen), 0.65)
  for (layers in list(3, c(3, 2))) {
    tuned <- small_dbnet(x, planted$lone, layers = layers, lambda = 0.15)
    expect_gt(accuracy(tuned), 0.85)
    top <- signatures(tuned)
    expect_identical(top$feature[which.max(abs(top$std.weight))], "g50")
  }
})

test_that("layers that pre-training left empty are brought into use", {
  net <- small_dbnet(x, planted$class, layers = c(5, 4), lambda = 1e6)
  expect_gt(mean(predict(net, fresh$x, "class") == fresh$class), 0.9)
  expect_warning(small_dbnet(x, lambda = 1e6), "no weights", class = "rbmnet_warning")
})

test_that("coef() gives every layer, and predict() is their plain composition", {
  net <- small_dbnet(x, planted$class, layers = c(6, 5, 4), cardinality = list(2, NULL, NULL),
                     sparsity = list(NULL, 0.3, NULL), alpha = list(1, 0.5, 0))
  link <- function(values, layer) as.matrix(cbind(1, values) %*% coef(net, layer))
  first <- cardinality_marginals(link(x, 1), 2)[, ]
  third <- plogis(link(plogis(link(first, 2)), 3))
  expect_equal(predict(net, x, "hidden", layer = 1), first)
  expect_equal(predict(net, x, "hidden"), third)
  expect_equal(predict(net, x), link(third, "output"))
  expect_equal(predict(net, x[3, 50:1]), predict(net, x)[3, , drop = FALSE], ignore_attr = TRUE)
  expect_identical(dim(predict(net, x[1, ], "response")), c(1L, 3L))
  expect_output(print(net), "0-2 on.*sparsity 0.3.*multinomial")
})

test_that("without labels the network is the stack of machines", {
  net <- small_dbnet(x, layers = c(4, 2), lambda = list(0.1, 1e-3))
  set.seed(1)
  first <- rbmnet(x, nhidden = 4, lambda = 0.1, control = list(method = "cd"))
  second <- rbmnet(predict(first, x, type = "response"), family = "binomial", nhidden = 2,
                   lambda = 1e-3, control = list(method = "cd"))
  expect_gt(second$df, 0)
  expect_equal(coef(net), coef(first))
  expect_equal(signatures(net), signatures(first))
  expect_equal(coef(net, 2), coef(second), tolerance = 1e-2)
  expect_output(print(net), "unsupervised")
})

test_that("the fine-tuned weights meet the optimality conditions, with exact zeros", {
  y <- planted$causes[, 1]
  factors <- rep(c(0.5, 1.5), 25)
  net <- small_dbnet(x, y, alpha = 0.7, validation = 0, penalty.factor = factors, exclude = 1:2,
                     finetune = finetune.control(lambda = 0.01, maxit = 2000))
  factors <- factors * ifelse(as.matrix(coef(net$pretrained[[1]]))[-1, ] == 0, 1, 0.1)
  scale <- sqrt(colMeans(scale(x, scale = FALSE)^2))
  weights <- as.matrix(coef(net))[-1, ] * scale
  hidden <- predict(net, x, "hidden")
  residual <- predict(net, x, "response")[, 1] - y
  output <- coef(net, "output")[-1, 1]
  slope <- crossprod(x, outer(residual, output) * hidden * (1 - hidden)) / scale / 160 +
    0.003 * factors * weights
  excess <- ifelse(weights == 0, abs(slope) - 0.007 * factors,
                   abs(slope + 0.007 * factors * sign(weights)))
  expect_lt(max(excess[-(1:2), ]), 1e-4)
  expect_lt(max(abs(crossprod(hidden, residual) / 160 + 0.001 * output)), 1e-4)
  expect_true(all(weights[1:2, ] == 0))
  expect_gt(mean(weights == 0), 0.6)
})

test_that("unlabelled samples are used in pre-training only, and held-out ones in stopping only", {
  y <- replace(planted$class, 31:160, NA)
  net <- small_dbnet(x, y, layers = 3)
  expect_identical(net$nlabelled, 30L)
  expect_identical(net$pretrained[[1]]$nobs, 160L)
  expect_true(all(net$validation <= 30))
  expect_gt(mean(predict(net, fresh$x, "class") == fresh$class), 0.9)

  curve <- function(y) {
    small_dbnet(x, y, validation = 1:40, finetune = finetune.control(lambda = 0.01))$history
  }
  honest <- curve(planted$class)
  misled <- curve(replace(planted$class, 1:40, "a"))
  expect_identical(honest$training[1:20], misled$training[1:20])
  expect_gt(min(misled$validation), min(honest$validation))
})

test_that("two labels a class are enough, through any stack, and none is spared", {
  rows <- unlist(lapply(split(1:160, planted$causes[, 1:2] %*% 1:2), `[`, 1:2))
  truth <- function(data) paste(data$causes[, 1], data$causes[, 2])
  y <- replace(truth(planted), -rows, NA)
  shallow <- small_dbnet(x, y)
  expect_gt(mean(predict(shallow, fresh$x, "class") == truth(fresh)), 0.95)
  expect_length(shallow$validation, 0)
  expect_output(print(shallow), "8 labelled samples, 0 of.*so few labels")
  expect_identical(small_dbnet(x, y, validation = 0)$layers, shallow$layers)
  # The rule of succession after two labels, among four classes.
  chances <- predict(shallow, x[rows, ], "response")
  expect_equal(mean(chances[cbind(rownames(chances), y[rows])]),
               (2 + 2 / 4) / (2 + 2))
  deep <- small_dbnet(x, y, layers = c(4, 6, 3), cardinality = list(NULL, 2, NULL))
  expect_equal(predict(deep, fresh$x), predict(shallow, fresh$x), tolerance = 0.05)
  expect_gt(nrow(small_dbnet(x, y, validation = 0, finetune = list(lambda = 0.1))$history), 1)
})

test_that("the few labels' discriminant is the self-trained one of plain R", {
  y <- replace(planted$causes[, 1] + (x[, 50] > 1), -(1:18), NA) > 0
  net <- small_dbnet(x, y, layers = 3)
  values <- scale(predict(net, x, "hidden"))
  classes <- y
  for (round in 0:2) {
    known <- !is.na(classes)
    means <- rowsum(values[known, ], classes[known]) / c(table(classes))
    within <- crossprod(values[known, ] - means[1 + classes[known], ])
    slope <- solve(within + diag(mean(diag(within)), 3), means[2, ] - means[1, ])
    score <- drop(values %*% slope) - sum(colMeans(means) * slope)
    classes <- ifelse(is.na(y), score > 0, y)
  }
  ratio <- (predict(net, x)[, 1] - qlogis(mean(y, na.rm = TRUE))) / score
  expect_equal(unname(ratio), rep(ratio[[1]], 160), tolerance = 1e-3)
  expect_gt(ratio[[1]], 0)
})

test_that("a few numbers or events give a ridge regression on the first layer", {
  y <- replace(10 * planted$causes[, 1] + x[, 50], -(1:14), NA)
  net <- small_dbnet(x, y)
  values <- predict(net, x, "hidden")
  centred <- scale(values[1:14, ], scale = FALSE)
  ridge <- diag(sum(scale(values, scale = FALSE)^2) / 160, 4)
  expect_equal(coef(net, "output")[-1, 1],
               drop(solve(crossprod(centred) + ridge, crossprod(centred, y[1:14]))),
               tolerance = 1e-3)

  skip_if_not_installed("survival")
  time <- replace(rexp(160, exp(3 * planted$causes[, 1])), -(1:18), NA)
  net <- small_dbnet(x, survival::Surv(time, rep(1, 160)), layers = c(4, 2))
  expect_true(has_linear_readout(net))
  expect_gt(cor(predict(net, fresh$x)[, 1], fresh$causes[, 1]), 0.7)
})

test_that("early stopping returns the network of least validation deviance", {
  net <- small_dbnet(x, planted$lone, validation = rownames(x)[1:50],
                     finetune = finetune.control(lambda = c(0.1, 0.01, 0.001), patience = 7))
  chance <- predict(net, x[1:50, ], "response")
  expect_equal(-2 * mean(dbinom(planted$lone[1:50], 1, chance, log = TRUE)),
               min(net$history$validation))
  expect_identical(unique(net$history$lambda), c(0.1, 0.01, 0.001))
  own <- net$history[net$history$lambda == net$finetune$lambda, ]
  expect_lte(max(own$iteration), net$finetune$iterations + 7)
  withr::local_pdf(NULL)
  expect_identical(plot(net, main = "Curves"), net$history)
})

test_that("a drawn split is balanced and keeps a patient's samples together", {
  input <- as_input(x)
  input$samples <- sprintf("TCGA-AB-%04d-%s", rep(1:80, 2), rep(c("01", "06"), each = 80))
  response <- as_response(rep(rep(c("a", "b"), c(60, 20)), 2), NULL, input)
  is_held <- validation_samples(0.25, response, input)
  expect_identical(is_held[1:80], is_held[81:160])
  expect_identical(tabulate(response$values[is_held]), c(30L, 10L))
})

test_that("threads, storage, units and the Jacobian's method do not matter", {
  short <- function(x, y = planted$class, ..., jacobian = "exact") {
    finetune <- finetune.control(lambda = 0.01, maxit = 8, jacobian = jacobian)
    predict(suppressWarnings(small_dbnet(x, y, cardinality = 2, finetune = finetune, ...)), x)
  }
  x[x < 0] <- 0
  x[c(5, 700)] <- NA
  usual <- short(x)
  expect_identical(short(x, control = rbmnet.control(threads = 1)), usual)
  expect_equal(short(Matrix::Matrix(x, sparse = TRUE)), usual, tolerance = 1e-2)
  expect_equal(short(x * rep(10^(1:50 %% 5), each = 160) - 7), usual, tolerance = 1e-2)
  expect_equal(short(x, jacobian = "difference"), usual, tolerance = 1e-5)
  expect_equal(short(x, 1e6 * planted$x[, 1]), 1e6 * short(x, planted$x[, 1]), tolerance = 1e-5)
})

test_that("a missing value or an absent feature counts as the training mean", {
  net <- small_dbnet(x, planted$class)
  used <- signatures(net)$feature[1]
  kept <- setdiff(colnames(x), used)
  filled <- gappy <- x[1:4, ]
  filled[, used] <- mean(x[, used])
  gappy[, used] <- NA
  expect_equal(predict(net, gappy), predict(net, filled))
  expect_refusal(predict(net, x[1:4, kept]), used)
  expect_message(absent <- predict(net, x[1:4, kept], absent = "missing"), "absent")
  expect_equal(absent, predict(net, filled))
})

test_that("labels are matched by name, and blocks are joined", {
  named <- setNames(planted$class, rownames(x))
  expect_identical(small_dbnet(x, rev(named))$layers, small_dbnet(x, planted$class)$layers)
  blocks <- list(rna = x[, 11:50], mutations = 1 * (x[1:150, 1:10] > 1.5))
  net <- suppressMessages(small_dbnet(blocks, named))
  expect_gt(mean(suppressMessages(predict(net, blocks, "class")) == named), 0.9)
  expect_setequal(signatures(net)$block, names(blocks))
})

test_that("an option reaches its own stage only", {
  usual <- small_dbnet(x, planted$lone)
  expect_warning(other <- small_dbnet(x, planted$lone, finetune = list(maxit = 2, lambda = 1e-3)),
                 "reached `maxit`", class = "rbmnet_warning")
  expect_identical(other$pretrained, usual$pretrained)
  longer <- small_dbnet(x, planted$lone, control = rbmnet.control(method = "cd", epochs = 3))
  expect_gt(max(longer$history$iteration), 3)
  expect_refusal(dbnet(x, planted$lone, patience = 3), "finetune.control\\(")
  expect_refusal(dbnet(x, planted$lone, epochs = 3), "rbmnet.control\\(")
  expect_refusal(dbnet(x, planted$lone, finetune = rbmnet.control()), "finetune.control\\(")
  expect_refusal(dbnet(x, planted$lone, control = finetune.control()), "`patience`")
})

test_that("a saved network holds no data and predicts the same in a new process", {
  net <- do.call(dbnet, list(x, factor(planted$class), layers = 3))
  expect_lt(length(serialize(net, NULL)), length(serialize(x, NULL)) / 2)
  file <- withr::local_tempfile()
  saveRDS(list(net = net, x = x), file)
  code <- "f <- commandArgs(TRUE); s <- readRDS(f); invisible(loadNamespace('rbmnet'))
           saveRDS(predict(s$net, s$x), f)"
  script <- withr::local_tempfile(lines = c(kernels_line(), code))
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  system2(file.path(R.home("bin"), "Rscript"), shQuote(c(script, file)))
  expect_identical(readRDS(file), predict(net, x))
})

test_that("a network holds no value of any one sample", {
  values <- list(weights = 1 + runif(160), covariates = data.frame(age = runif(160, 40, 80)))
  y <- setNames(rnorm(160), rownames(x))
  net <- do.call(dbnet, c(list(x, y, layers = c(3, 2), lambda = list(0.05, 0)), values))
  holds <- function(bytes) length(grepRaw(bytes, serialize(net, NULL), fixed = TRUE)) > 0
  for (value in c(y[[7]], values$weights[7], values$covariates$age[7])) {
    expect_false(holds(writeBin(value, raw(), endian = "big")))
  }
  expect_false(holds("s117"))
  expect_true(all(is.finite(predict(net, x, newcovariates = values$covariates))))
})

test_that("counts are transformed by default, and mutations take no offset", {
  counts <- matrix(rpois(length(x), 200 * 2^(x / 2)), nrow(x), dimnames = dimnames(x))
  expect_message(net <- small_dbnet(counts, layers = 3), "logcpm")
  expect_identical(net$layers, small_dbnet(counts, layers = 3, transform = "logcpm")$layers)
  logged <- log2(1e6 * counts / rowSums(counts) + 1)
  expect_equal(predict(net, logged, transformed = TRUE), predict(net, counts))

  calls <- matrix(rbinom(160 * 600, 1, pmin(0.01 * rexp(160)^2, 1)), 160)
  expect_message(as_input(calls), "burden")
  expect_false(small_dbnet(calls, layers = 2)$pretrained[[1]]$layout[[1]]$has.offset)
})

test_that("progress is shown and changes nothing", {
  expect_output(messages <- capture_messages(net <- small_dbnet(x, planted$lone, trace.it = TRUE)),
                "100%")
  expect_match(messages[2], "Fine-tuning")
  expect_identical(net$layers, small_dbnet(x, planted$lone)$layers)
})
