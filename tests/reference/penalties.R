# Rewrites penalties.json. From the top of a checkout: Rscript tests/reference/penalties.R
suppressMessages({library(brglm2); library(leaps); library(jsonlite)})
read <- function(name) read.csv(Sys.glob(sprintf("data/*/%s.csv", name)))

firth <- function(data, formula, family) {
  fit <- glm(as.formula(formula), family, read(data), method = "brglmFit", type = "AS_mean",
             epsilon = 1e-12, maxit = 5000)
  stopifnot(fit$converged)
  list(data = data, formula = formula, family = family, params = unname(coef(fit)),
       bse = unname(sqrt(diag(vcov(fit)))), deviance = deviance(fit))
}

subsets <- summary(regsubsets(Fertility ~ ., read.csv("tests/reference/data/swiss.csv"), nbest = 10, nvmax = 5))
best <- order(subsets$bic)[1:5]

write_json(list(
  firth = list(
    firth("chd_separated", "chd ~ age", "binomial"),
    firth("birthwt", "low ~ age + lwt + ht + smoke * ui", "binomial"),
    firth("birthwt", "ptl ~ age + factor(ftv)", "poisson")
  ),
  leaps = list(
    terms = lapply(best, function(row) I(names(which(subsets$which[row, -1])))),
    sse = subsets$rss[best]
  )
), "tests/reference/penalties.json", digits = NA, auto_unbox = TRUE, dataframe = "columns", rownames = FALSE)
