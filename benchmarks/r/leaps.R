# The best Gaussian model of each size by `settings$method`, and then the best of those by AIC.
library(leaps)
x <- as.matrix(frame[predictors])
search <- if (settings$ready) {
  function(...) regsubsets(x, frame$y, ...)
} else {
  function(...) regsubsets(y ~ ., frame, ...)
}

run <- function() {
  found <- summary(search(nvmax = ncol(x), method = settings$method))
  best <- which.min(nrow(x) * log(found$rss) + 2 * rowSums(found$which))
  predictors[found$which[best, -1]]
}

answer <- function(terms) {
  list(terms = I(sort(terms, method = "radix")), AIC = AIC(lm(reformulate(terms, "y"), frame)))
}
