# From a case, written in glmkit's options, to R's fit and its figures under glmkit's labels.

`%||%` <- function(value, default) if (is.null(value)) default else value

# The rows, the response and the terms of the largest model.
prepare <- function(case) {
  o <- case$options
  data <- read_data(case$data)
  roles <- unlist(o[c("weights", "trials", "offset", "exposure")])
  formula <- if (grepl("~", case$formula)) {
    as.formula(case$formula)
  } else {
    reformulate(o$candidates %||% ".", case$formula)
  }
  largest <- terms(formula, data = data[setdiff(names(data), c(roles, o$exclude))])
  variables <- vapply(as.list(attr(largest, "variables"))[-1], deparse1, "")
  response <- variables[1]
  labels <- attr(largest, "term.labels")
  offsets <- c(
    variables[attr(largest, "offset")],
    sprintf("offset(%s)", o$offset), sprintf("offset(log(%s))", o$exposure)
  )
  used <- all.vars(reformulate(c(response, labels, offsets, roles)))
  data$.weight <- if (is.null(o$weights)) 1 else data[[o$weights]]
  # R's Gaussian AIC is infinite with a zero weight, so such rows go first.
  data <- data[complete.cases(data[used]) & data$.weight > 0, ]
  if (!is.null(o$trials)) {
    if (all(data[[response]] <= 1)) {
      data$.weight <- data$.weight * data[[o$trials]]
    } else {
      response <- sprintf("cbind(%s, %s - %s)", response, o$trials, response)
    }
  }
  list(
    data = data, response = response, terms = labels, offsets = offsets, family = case$family,
    link = o$link, intercept = o$intercept %||% (attr(largest, "intercept") == 1)
  )
}

formula_of <- function(problem, terms) {
  reformulate(c(if (problem$intercept) "1" else "0", terms, problem$offsets), problem$response)
}

family_of <- function(problem) {
  name <- if (problem$family == "gamma") "Gamma" else sub("-", "", problem$family)
  do.call(name, as.list(problem$link))
}

# glm's errors use the weights of the iteration before last, so restart it until nothing moves.
converged_glm <- function(arguments) {
  fit <- do.call(glm, arguments)
  if (fit$rank == 0) return(fit)
  # The rank tolerance is epsilon / 1000: a tight epsilon would hide an aliased column.
  epsilon <- if (anyNA(coef(fit))) 1e-8 else 1e-14
  arguments$control <- glm.control(epsilon = epsilon, maxit = 100)
  for (restart in 1:100) {
    before <- fit$linear.predictors
    arguments$start <- replace(coef(fit), is.na(coef(fit)), 0)
    fit <- do.call(glm, arguments)
    moved <- max(abs(fit$linear.predictors - before)) / max(1, abs(before))
    if (moved <= 1e-12) break
  }
  # On spambase's first few models, the rounding described below keeps the iterations wobbling.
  stopifnot(moved <= 1e-4, !fit$boundary)
  with_accurate_logit_deviance(fit)
}

# glm subtracts a probability from 1, which leaves three digits for a row misfitted at a logit of
# 28, as one of spambase's is. The logarithm can be had without the subtraction.
with_accurate_logit_deviance <- function(fit) {
  if (fit$family$link != "logit" || !all(fit$y %in% 0:1)) return(fit)
  margin <- (2 * fit$y - 1) * fit$linear.predictors
  deviance <- -2 * sum(fit$prior.weights * plogis(margin, log.p = TRUE))
  modifyList(fit, list(deviance = deviance, aic = fit$aic - fit$deviance + deviance))
}

fit_terms <- function(problem, terms) {
  arguments <- list(formula_of(problem, terms), data = problem$data, weights = quote(.weight))
  if (problem$family == "negative-binomial") {
    arguments$control <- glm.control(epsilon = 1e-12, maxit = 200)
    fit <- do.call(MASS::glm.nb, arguments)
    return(do.call(MASS::glm.nb, c(arguments, list(start = coef(fit), init.theta = fit$theta))))
  }
  if (problem$family == "multinomial") {
    arguments <- c(arguments, reltol = 1e-16, abstol = 0, maxit = 1e4, trace = FALSE, Hess = TRUE)
    fit <- do.call(nnet::multinom, arguments)
    return(do.call(nnet::multinom, c(arguments, list(Wts = fit$wts))))
  }
  arguments$family <- family_of(problem)
  if (problem$family == "binomial" && identical(problem$link, "log")) {
    # R's own start can leave the range of a probability.
    width <- ncol(model.matrix(arguments[[1]], problem$data))
    arguments$start <- c(-1, numeric(width - 1))
  }
  converged_glm(arguments)
}

# "raceblack:smoke" becomes "race[black]:smoke".
glmkit_labels <- function(labels, data) {
  known <- c("(Intercept)" = "Intercept")
  for (column in names(data)) {
    values <- data[[column]]
    if (is.factor(values)) {
      known[paste0(column, levels(values))] <- sprintf("%s[%s]", column, levels(values))
    } else if (is.logical(values)) {
      known[paste0(column, c(FALSE, TRUE))] <- paste0(column, c("[False]", "[True]"))
    }
  }
  vapply(strsplit(labels, ":"), function(parts) {
    paste(ifelse(parts %in% names(known), known[parts], parts), collapse = ":")
  }, "")
}

coefficient_figures <- function(fit, data) {
  if (inherits(fit, "multinom")) {
    return(list(
      labels = I(glmkit_labels(colnames(coef(fit)), data)), classes = I(rownames(coef(fit))),
      params = t(coef(fit)), bse = t(summary(fit)$standard.errors)
    ))
  }
  list(
    labels = I(glmkit_labels(names(coef(fit)), data)),
    params = I(unname(coef(fit))), bse = I(unname(sqrt(diag(vcov(fit)))[names(coef(fit))]))
  )
}

answer_fit <- function(case) {
  problem <- prepare(case)
  data <- problem$data
  fit <- fit_terms(problem, problem$terms)
  rows <- round(seq(1, nrow(data), length.out = 4))
  scalars <- list(deviance = deviance(fit), aic = AIC(fit), llf = as.numeric(logLik(fit)))
  predictions <- list(rows = as.integer(rownames(data)[rows]) - 1L)
  figures <- coefficient_figures(fit, data)
  if (inherits(fit, "multinom")) {
    # multinom alone takes the sum of the weights for n, so its weighted BIC is no reference.
    if (is.null(case$options$weights)) scalars <- c(scalars, bic = BIC(fit), nobs = nrow(data))
    predictions$response <- unname(fitted(fit)[rows, ])
  } else {
    scalars <- c(
      scalars,
      bic = BIC(fit), nobs = nobs(fit), df_resid = df.residual(fit),
      null_deviance = fit$null.deviance, dispersion = summary(fit)$dispersion, theta = fit$theta
    )
    predictions$response <- unname(fitted(fit)[rows])
    predictions$link <- unname(fit$linear.predictors[rows])
    table <- summary(fit)$coefficients
    figures$pvalues <- I(unname(table[match(names(coef(fit)), rownames(table)), 4]))
  }
  c(list(family = case$family), figures, list(scalars = scalars, predictions = predictions))
}
