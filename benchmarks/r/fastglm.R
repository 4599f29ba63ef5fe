# A stepwise search of numeric columns that refits each candidate by Cholesky, from a warm start.
library(fastglm)
x <- cbind(Intercept = 1, as.matrix(frame[predictors]))
family <- get(settings$family)()

refit <- function(columns, start = NULL) {
  fit <- fastglmPure(x[, columns, drop = FALSE], frame$y, family, start = start, method = 2)
  beta <- setNames(numeric(ncol(x)), colnames(x))
  beta[columns] <- fit$coefficients
  list(columns = columns, beta = beta, score = fit$deviance + 2 * length(columns))
}

run <- function() {
  current <- refit(if (identical(settings$start, "full")) colnames(x) else "Intercept")
  path <- character()
  repeat {
    inside <- current$columns
    moves <- c(inside[-1], setdiff(predictors, inside))
    fits <- lapply(moves, function(term) {
      columns <- if (term %in% inside) setdiff(inside, term) else c(inside, term)
      refit(columns, current$beta[columns])
    })
    best <- which.min(vapply(fits, `[[`, 0, "score"))
    if (fits[[best]]$score >= current$score) return(list(path = path, columns = inside))
    path <- c(path, paste(if (moves[best] %in% inside) "-" else "+", moves[best]))
    current <- fits[[best]]
  }
}

answer <- function(result) {
  list(path = I(result$path), AIC = glm.fit(x[, result$columns], frame$y, family = family)$aic)
}

probe <- function() refit(colnames(x))
