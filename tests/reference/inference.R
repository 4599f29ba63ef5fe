# R's intervals, tests, robust errors and diagnostics. From the top of the checkout:
#   Rscript tests/reference/inference.R
# It needs MASS, car, sandwich and jsonlite.

here <- "tests/reference"
source(file.path(here, "data.R"))
tight <- glm.control(epsilon = 1e-14, maxit = 200)

case <- function(name, data, formula, family, link, smaller, cluster, ...) {
  list(
    name = name, data = data, formula = formula, smaller = smaller, cluster = cluster,
    options = list(family = family, link = link, ...)
  )
}
births <- "low ~ age + lwt + race + smoke"
cases <- list(
  case("logit", "birthwt", births, "binomial", "logit", "low ~ age + lwt", "ftv"),
  case("probit", "birthwt", births, "binomial", "probit", "low ~ lwt + smoke", "ftv"),
  case("cloglog", "birthwt", "low ~ log(lwt) + race * smoke", "binomial", "cloglog",
       "low ~ race", "age"),
  case("trials", "esoph", "cbind(ncases, ncontrols) ~ alcgp + tobgp", "binomial", "logit",
       "cbind(ncases, ncontrols) ~ alcgp", "agegp"),
  case("quasi-binomial", "esoph", "share ~ alcgp + tobgp", "quasi-binomial", "logit",
       "share ~ alcgp", "agegp", weights = "total"),
  case("exposure", "ships", "incidents ~ type + year + period", "poisson", "log",
       "incidents ~ type", "year", exposure = "service"),
  case("sqrt", "warpbreaks", "breaks ~ wool + tension", "poisson", "sqrt", "breaks ~ wool",
       "breaks"),
  case("quasi-poisson", "warpbreaks", "breaks ~ wool * tension", "quasi-poisson", "log",
       "breaks ~ wool + tension", "breaks"),
  case("negative-binomial", "quine", "Days ~ Eth + Sex + Age", "negative-binomial", "log",
       "Days ~ Eth", "Age"),
  case("weighted", "cars_extended", "mpg ~ wt + hp + I(hp^2) + manual", "gaussian", "identity",
       "mpg ~ wt", "carb", weights = "times"),
  case("gamma", "trees", "Volume ~ log(Girth) + Height", "gamma", "log", "Volume ~ log(Girth)",
       "Height"),
  case("inverse", "cars", "mpg ~ wt + cyl", "gamma", "inverse", "mpg ~ wt", "carb")
)

fit_case <- function(formula, data, options) {
  data$.w <- if (is.null(options$weights)) 1 else data[[options$weights]]
  formula <- as.formula(formula)
  if (!is.null(options$exposure)) {
    formula <- update(formula, sprintf(". ~ . + offset(log(%s))", options$exposure))
  }
  if (options$family == "negative-binomial") {
    control <- glm.control(epsilon = 1e-12, maxit = 200)
    return(eval(bquote(MASS::glm.nb(.(formula), data = .(data), control = .(control)))))
  }
  name <- sub("gamma", "Gamma", sub("-", "", options$family))
  family <- do.call(name, list(link = options$link))
  call <- bquote(glm(.(formula), .(family), .(data), weights = .w, control = .(tight)))
  # A second run starts at the solution, so that its working weights are the final ones.
  call$start <- coef(eval(call))
  eval(call)
}

# confint interpolates between a few points of the profile. This finds the crossing itself.
exact_limits <- function(fit, rough) {
  x <- model.matrix(fit)
  offset <- if (is.null(fit$offset)) 0 else fit$offset
  goal <- deviance(fit) + qchisq(0.95, 1) * summary(fit)$dispersion
  t(sapply(seq_len(ncol(x)), function(j) {
    excess <- function(value) {
      glm.fit(
        x[, -j, drop = FALSE], fit$y, fit$prior.weights, etastart = fit$linear.predictors,
        offset = offset + value * x[, j], family = family(fit), control = tight
      )$deviance - goal
    }
    margin <- 0.02 * diff(rough[j, ])
    sapply(rough[j, ], function(near) uniroot(excess, near + c(-1, 1) * margin, tol = 1e-13)$root)
  }))
}

# From the definition: average the change in predict(), and differentiate that in the coefficients.
effects_of <- function(fit, data, exposure) {
  errors <- sqrt(diag(vcov(fit)))
  one <- function(term, before, after, size) {
    effect <- function(beta) {
      fit$coefficients <- beta
      at <- function(value) predict(fit, replace(data, term, list(value)), type = "response")
      weighted.mean(at(after) - at(before), fit$prior.weights) / size
    }
    gradient <- sapply(seq_along(errors), function(j) {
      step <- replace(0 * errors, j, 1e-3 * errors[j])
      (effect(coef(fit) + step) - effect(coef(fit) - step)) / (2 * step[j])
    })
    list(term = term, estimate = effect(coef(fit)),
         error = sqrt(drop(gradient %*% vcov(fit) %*% gradient)))
  }
  terms <- setdiff(all.vars(delete.response(terms(fit))), exposure)
  do.call(c, lapply(terms, function(term) {
    x <- data[[term]]
    if (is.factor(x)) {
      lapply(levels(x)[-1], function(level) one(term, levels(x)[1], level, 1))
    } else if (is.logical(x)) {
      list(one(term, FALSE, TRUE, 1))
    } else if (all(x %in% 0:1)) {
      list(one(term, 0, 1, 1))
    } else {
      list(one(term, x - 1e-4 * sd(x), x + 1e-4 * sd(x), 2e-4 * sd(x)))
    }
  }))
}

answer <- function(case) {
  data <- read_data(case$data)
  family <- case$options$family
  fit <- fit_case(case$formula, data, case$options)
  small <- fit_case(case$smaller, data, case$options)
  plain <- family == "gaussian"
  linear <- if (plain) lm(formula(fit), data, weights = times)
  rough <- suppressMessages(confint(if (plain) linear else fit))
  tests <- c("LRT", if (!family %in% c("binomial", "poisson", "negative-binomial")) "F")
  last <- function(table, back) table[-1, ncol(table) - back]
  deletions <- lapply(setNames(tests, sub("LRT", "LR", tests)), function(test) {
    if (family == "negative-binomial") {
      # drop1 would hold theta at the larger model's value.
      terms <- drop.scope(fit)
      rise <- sapply(terms, function(term) {
        rest <- update(formula(fit), paste(". ~ . -", term))
        fit$twologlik - fit_case(rest, data, case$options)$twologlik
      })
      df <- drop1(fit)$Df[-1]
      return(list(term = terms, statistic = rise, p = pchisq(rise, df, lower.tail = FALSE)))
    }
    table <- drop1(fit, test = test)
    list(term = rownames(table)[-1], statistic = last(table, 1), p = last(table, 0))
  })
  nested <- lapply(setNames(tests, names(deletions)), function(test) {
    last(suppressWarnings(anova(small, fit, test = sub("LRT", "Chisq", test))), 0)
  })
  kinds <- paste0("HC", 0:3)
  errors <- function(covariance) sqrt(diag(covariance))
  clustered <- function(kind) errors(sandwich::vcovCL(fit, data[[case$cluster]], type = kind))
  gvif <- suppressMessages(car::vif(fit))
  some <- seq(1, nrow(data), length.out = 8) %/% 1
  link <- predict(fit, data[some, ], se.fit = TRUE)
  c(case, list(
    p = coef(summary(fit))[, 4],
    confint = rough,
    limits = if (plain) rough else exact_limits(fit, rough),
    drop1 = deletions,
    nested = nested,
    robust = sapply(kinds, function(kind) errors(sandwich::vcovHC(fit, kind)), simplify = FALSE),
    clustered = sapply(kinds[1:2], clustered, simplify = FALSE),
    gvif = if (is.matrix(gvif)) gvif[, 1] else gvif,
    effects = effects_of(fit, data, case$options$exposure),
    rows = some - 1,
    augmented = list(
      .fitted = fitted(fit)[some], .resid = residuals(fit, "response")[some],
      .deviance_resid = residuals(fit)[some], .std_resid = rstandard(fit)[some],
      .hat = hatvalues(fit)[some], .cooksd = cooks.distance(fit)[some]
    ),
    mean_error = predict(fit, data[some, ], type = "response", se.fit = TRUE)$se.fit,
    mean_limits = {
      cut <- if (length(tests) == 2) qt(0.975, df.residual(fit)) else qnorm(0.975)
      t(apply(family(fit)$linkinv(link$fit + outer(link$se.fit, c(-cut, cut))), 1, sort))
    },
    observation_limits = if (plain) {
      predict(linear, data[some, ], interval = "prediction", weights = data$times[some])[, -1]
    }
  ))
}

answers <- sapply(cases, function(case) {
  jsonlite::toJSON(answer(case), digits = I(13), auto_unbox = TRUE, null = "null")
})
writeLines(c("[", paste(answers, collapse = ",\n"), "]"), file.path(here, "inference.json"))
