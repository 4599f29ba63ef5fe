# Makes functions.json: simulated rows, and R's fits of formulas with cut, %in%, is.na and tied knots.
# Run it from this folder: Rscript functions.R
library(splines)
set.seed(1)
n <- 90
d <- data.frame(
  x = round(runif(n, 1, 9)), z = round(rnorm(n), 2), floor = pmax(0, round(rnorm(n), 2)),
  g = sample(letters[1:5], n, TRUE, c(.4, .3, .2, .05, .05)), k = sample(c(1, 2, 3, 7), n, TRUE, c(.5, .4, .05, .05)),
  tied = sample(c(1:18, rep(20, 54), 23:40))
)
d$gappy <- replace(round(rnorm(n), 2), sample(n, 20), NA)
d$y <- round(d$z + d$x / 3 + is.na(d$gappy) + rnorm(n), 2)

lump <- function(x, min = 10) {
  counts <- table(x)
  kept <- names(counts)[counts >= if (min < 1) min * length(x) else min]
  factor(ifelse(x %in% kept, x, "Other"), c(kept, "Other"))
}
formulas <- c(
  "y ~ cut(x, c(-Inf, 3, 6, Inf)) * z",
  "y ~ cut(x, c(6, 1, 3, 10), right = FALSE)",
  "y ~ cut(x, c(1, 2.5, 9), include.lowest = TRUE)",
  "y ~ cut(x, c(1, 5, 9), right = FALSE, include.lowest = TRUE)",
  'y ~ relevel(cut(x, c(0, 3, 6, 9), labels = c("low", "mid", "high")), ref = "mid")',
  "y ~ lump(g) * z + lump(k, min = 0.2)",
  'y ~ I(g %in% c("a", "d")) + I(!k %in% c(1, 7)) + I((x %% 3) %in% 0)',
  "y ~ is.na(gappy) * z",
  "y ~ is.na(gappy) + ifelse(is.na(gappy), 0, gappy)",
  "y ~ I(!is.na(gappy) & gappy > 0) + I(is.na(gappy) | gappy < -1)",
  "y ~ ns(floor, df = 4)",
  "y ~ bs(floor, df = 6)",
  "y ~ ns(tied, df = 5)"
)
array <- function(items) paste0("[", paste(items, collapse = ", "), "]")
cells <- function(x) array(ifelse(is.na(x), "null", if (is.character(x)) dQuote(x, FALSE) else sprintf("%.13g", x)))
fits <- sapply(formulas, function(formula) {
  fit <- lm(as.formula(formula), d)
  sprintf('{"coefficients": %s, "deviance": %.13g}', cells(na.omit(coef(fit))), deviance(fit))
})
object <- function(items) paste0("{\n", paste0(sapply(names(items), deparse), ": ", items, collapse = ",\n"), "\n}")
writeLines(object(c(data = object(sapply(d, cells)), fits = object(fits))), "functions.json")
