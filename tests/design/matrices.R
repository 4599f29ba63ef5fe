# Writes matrices.json: R's model matrices for simulated rows. Run it in this folder.
library(splines)
set.seed(1)
n <- 24
data <- data.frame(
  y = round(rnorm(n), 2), x = round(runif(n, 1, 9), 2), z = round(rnorm(n), 2),
  k = sample(1:3, n, TRUE), a = rep(c("p", "q", "r"), 8), b = rep(c("u", "v"), each = 12),
  flag = rep(c(TRUE, FALSE), 12)
)
new <- transform(data[1:6, ], x = c(-3, 0, 2, 5, 9.5, 14))
formulas <- c(
  "y ~ .", "y ~ . - k - b", "y ~ .^2", "y ~ a * b * flag", "y ~ (x + a + b)^2", "y ~ x:a",
  "y ~ x * a", "y ~ a:x + z", "y ~ a / b", "y ~ a / x", "y ~ a + b %in% a", "y ~ a:b",
  "y ~ a:b + a:flag", "y ~ 0 + a + b", "y ~ x + a - 1", "y ~ -1 + a * b", "y ~ 0 + a:b",
  "y ~ 0 + flag + x", "y ~ (a + b) * (x + z)", "y ~ a * b - a", "y ~ x:z + z + factor(k)",
  "y ~ I(x^2) + I(-z^2) + I(2^-z) + I(x %% 2) + I(x %/% 2) + I(x - z - 1) + I(x / 2 * z)",
  "y ~ log(x) + log(x, 3) + sqrt(x) + exp(z) + abs(z) + log1p(x) + pmax(z, 0)",
  "y ~ I(x > 4 & !z < 0) + I(a == 'q') + ifelse(z > 0, x, 0)",
  "y ~ relevel(factor(a), ref = 'r') + factor(k, levels = c(3, 1, 2))",
  "y ~ poly(x, 5)", "y ~ poly(x, 3, raw = TRUE)", "y ~ a * poly(x, 2)",
  "y ~ poly(x, 2):poly(z, 2)", "y ~ scale(x) + scale(z, center = FALSE)",
  "y ~ bs(x, df = 6)", "y ~ bs(x, knots = c(3, 5), degree = 2)", "y ~ bs(x)",
  "y ~ ns(x, 4)", "y ~ ns(x, knots = 4, Boundary.knots = c(2, 8))"
)
cases <- lapply(formulas, function(text) {
  fit <- lm(as.formula(text), data)
  case <- list(formula = text, matrix = unname(model.matrix(fit)[1:n, , drop = FALSE]))
  if (grepl("poly|scale| [bn]s\\(", text)) {
    frame <- suppressWarnings(model.frame(terms(fit), new, xlev = fit$xlevels))
    case$new <- unname(model.matrix(terms(fit), frame)[, , drop = FALSE])
  }
  case
})
jsonlite::write_json(
  list(data = data, new = new, cases = cases), "matrices.json", auto_unbox = TRUE, digits = I(13)
)
