# Tweedie fits by statmod, with likelihoods from the package tweedie (2.3.5), on simulated claims.
# Run `Rscript tests/families/tweedie.R` from the top of the checkout.
library(tweedie)
set.seed(1)
n <- 200
claims <- data.frame(x = round(rnorm(n), 2), z = round(rnorm(n), 2), g = sample(letters[1:3], n, TRUE))
claims$years <- round(runif(n, 0.2, 2), 2)
claims$times <- sample(3, n, TRUE)
mean <- with(claims, 300 * years * exp(0.5 * x + 0.6 * (g == "b")))
claims$y <- round(rtweedie(n, mu = mean, phi = 40, power = 1.45), 2)

# `precision` divides each row's dispersion.
answer <- function(power, data = claims, precision = rep(1, nrow(data))) {
  data$w <- precision
  fit_at <- function(p) glm(y ~ x + z + g + offset(log(years)), statmod::tweedie(p, 0), data,
                            weights = w, control = glm.control(epsilon = 1e-15, maxit = 200))
  best_scale <- function(fit, p) {
    loglik <- function(s) sum(log(dtweedie.series(data$y, p, fitted(fit), exp(s) / data$w)))
    optimize(loglik, c(0, 8), maximum = TRUE, tol = 1e-10)
  }
  estimated <- is.na(power)
  profile <- function(p) best_scale(fit_at(p), p)$objective
  if (estimated) power <- optimize(profile, c(1.2, 1.8), maximum = TRUE, tol = 1e-9)$maximum
  fit <- fit_at(power)
  best <- best_scale(fit, power)
  # Given a dispersion, AICtweedie counts only the coefficients. It reads weights as counts.
  aic <- if (all(data$w == 1)) AICtweedie(fit, exp(best$maximum)) else 2 * (fit$rank - best$objective)
  list(
    power = power, scale = exp(best$maximum), aic = aic + 2 + 2 * estimated,
    params = unname(coef(fit)), bse = unname(coef(summary(fit))[, 2]), deviance = deviance(fit),
    dispersion = summary(fit)$dispersion, drop1 = drop1(fit, test = "LRT")$`scaled dev.`[-1]
  )
}

repeated <- claims[rep(seq_len(n), claims$times), ]
answers <- list(
  claims = claims, `1.1` = answer(1.1), `1.5` = answer(1.5), `1.9` = answer(1.9), estimated = answer(NA),
  precision = answer(NA, precision = claims$times), frequency = answer(NA, repeated)
)
jsonlite::write_json(answers, "tests/families/tweedie.json", digits = NA, auto_unbox = TRUE, dataframe = "columns")
