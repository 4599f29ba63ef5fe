# glm.fit on every subset of the first `settings$columns` predictors.
tried <- head(predictors, settings$columns)
x <- cbind(1, as.matrix(frame[tried]))
subsets <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), length(tried))))
aic_of <- function(chosen) {
  glm.fit(x[, c(TRUE, chosen), drop = FALSE], frame$y, family = binomial())$aic
}

run <- function() apply(subsets, 1, aic_of)

answer <- function(aic) {
  if (length(tried) < length(predictors)) return(NULL)
  list(terms = I(sort(tried[subsets[which.min(aic), ]], method = "radix")), AIC = min(aic))
}

probe <- function() aic_of(subsets[nrow(subsets), ])
