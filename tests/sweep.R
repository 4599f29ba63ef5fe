# For tests/sweep.py: R's best fit of each file, from each of its columns of starting predictors.
# Prints the deviance, or -2 log-likelihood for a negative binomial, or Inf if none converged.
cases <- read.csv(commandArgs(TRUE)[1])
control <- glm.control(epsilon = 1e-12, maxit = 300)
for (i in seq_len(nrow(cases))) {
  case <- cases[i, ]
  data <- read.csv(case$file)
  formula <- y ~ age + income + z + f
  from <- function(eta) {
    start <- lm.fit(model.matrix(formula, data), eta)$coefficients
    if (case$family == "negative-binomial") {
      fit <- do.call(MASS::glm.nb, list(formula, data, start = start, link = case$link,
                                        init.theta = case$theta, control = glm.control(1e-10, 50)))
      # logLik() loses its digits as theta grows.
      value <- -2 * sum(dnbinom(data$y, size = fit$theta, mu = fitted(fit), log = TRUE))
    } else {
      family <- get(sub("gamma", "Gamma", case$family))(case$link)
      fit <- glm(formula, family, data, start = start, control = control)
      value <- deviance(fit)
    }
    if (fit$converged && all(fitted(fit) > 0)) value else Inf
  }
  try_from <- function(eta) tryCatch(suppressWarnings(from(eta)), error = function(e) Inf)
  cat(sprintf("%.15g\n", min(sapply(data[startsWith(names(data), "start")], try_from))))
}
