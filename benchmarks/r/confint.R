# Profile-likelihood intervals for a logistic model that is already fitted.
loadNamespace("MASS")
model <- glm(reformulate(predictors, "y"), binomial, frame)

run <- function() suppressMessages(confint(model))
answer <- function(limits) list(intervals = as.vector(limits))
probe <- function() update(model)
