# Rewrites averages.json. It needs MuMIn and jsonlite.
# From the top of a checkout: Rscript tests/reference/averages.R
library(MuMIn)
options(na.action = "na.fail")
control <- glm.control(epsilon = 1e-14, maxit = 100)
table_of <- function(name) read.csv(sprintf("tests/reference/data/%s.csv", name), stringsAsFactors = TRUE)
figures <- function(models, data) {
  average <- model.avg(models, fit = TRUE)
  coefficients <- coefTable(average, full = TRUE, adjust.se = FALSE)
  list(
    models = nrow(models), weights = head(c(Weights(models)), 5),
    params = as.list(coefficients[, 1]), bse = as.list(coefficients[, 2]),
    importance = as.list(c(sw(average))),
    predictions = unname(predict(average, head(data, 5), type = "response"))
  )
}
cars <- table_of("cars")
quine <- table_of("quine")
counts <- glm(Days ~ Eth * Age + Sex + Lrn, poisson, quine, control = control)
chat <- sum(residuals(counts, "pearson")^2) / df.residual(counts)
looms <- table_of("warpbreaks")
boston <- table_of("boston")
jsonlite::write_json(list(
  cars = figures(dredge(lm(mpg ~ ., cars), rank = "AICc"), cars),
  boston = figures(dredge(
    glm(chas ~ nox * rm + age + dis + medv, binomial("probit"), boston, control = control), rank = "AIC"
  ), boston),
  quine = figures(dredge(counts, rank = "QAICc", chat = chat), quine),
  warpbreaks = figures(dredge(
    glm(breaks ~ wool * tension, Gamma("log"), looms, control = control), rank = "BIC"
  ), looms)
), "tests/reference/averages.json", digits = 12, auto_unbox = TRUE)
