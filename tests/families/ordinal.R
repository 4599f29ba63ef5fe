# Cumulative link models by the package ordinal. Run `Rscript tests/families/ordinal.R` from the top
# of the checkout. The wine ratings are Randall's (1989), from that package, under GPL-2 or later.
library(ordinal)
wine <- ordinal::wine[c("rating", "temp", "contact", "judge")]
wine$shift <- as.integer(wine$judge) / 10  # an offset, invented for the tests
tight <- clm.control(gradTol = 1e-11, relTol = 1e-11)

answer <- function(fit, rows) {
  chances <- predict(fit, rows, se.fit = TRUE)
  list(
    params = unname(coef(fit)), bse = unname(sqrt(diag(vcov(fit)))), aic = AIC(fit),
    drop1 = drop1(fit, test = "Chisq")$LRT[-1], profile = unname(confint(fit)),
    chances = unname(chances$fit), errors = unname(chances$se.fit)
  )
}

answers <- list(wine = data.frame(lapply(wine, function(x) type.convert(as.character(x), as.is = TRUE))))
housing <- MASS::housing
for (link in c("logit", "probit", "cloglog")) {
  fit <- clm(Sat ~ Infl + Type + Cont, data = housing, weights = Freq, link = link, control = tight)
  answers[[paste("housing", link)]] <- answer(fit, housing[c(1, 40), -1])
  fit <- clm(rating ~ temp + contact, data = wine, link = link, control = tight)
  answers[[paste("wine", link)]] <- answer(fit, wine[c(1, 40), -1])
}
answers$offset <- unname(coef(clm(rating ~ temp + offset(shift), data = wine, control = tight)))

fit <- MASS::polr(rating ~ temp + contact, wine, Hess = TRUE, control = list(reltol = 1e-15))
answers$sandwich <- unname(sqrt(diag(sandwich::sandwich(fit)))[c(3:6, 1:2)])
answers$clustered <- unname(sqrt(diag(sandwich::vcovCL(fit, wine$judge, type = "HC0")))[c(3:6, 1:2)])
first <- clm(Sat ~ 1, data = housing, weights = Freq)
path <- step(first, ~ (Infl + Type + Cont)^2, trace = 0)$anova
answers$step <- list(term = sub("^. ", "", path$Step[-1]), aic = path$AIC)
jsonlite::write_json(answers, "tests/families/ordinal.json", digits = NA, auto_unbox = TRUE, dataframe = "columns")
