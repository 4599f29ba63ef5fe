# A peer that is short enough to be written in its case: `setup`, `run` and `answer` are R code.
code <- lapply(settings, function(text) parse(text = text))
formula <- reformulate(predictors, "y")
set.seed(0)
suppressMessages(eval(code$setup))

run <- function() suppressMessages(eval(code$run, globalenv()))
answer <- function(result) lapply(eval(code$answer), function(values) unname(c(values)))
