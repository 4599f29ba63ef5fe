# R's own stepwise search, on the quickest of its fitting functions for the family.
exposure <- if ("exposure" %in% names(frame)) "offset(log(exposure))"
terms <- paste(predictors, collapse = " + ")
if (isTRUE(settings$interactions)) terms <- sprintf("(%s)^2", terms)
smallest <- reformulate(c("1", exposure), "y")
largest <- reformulate(c(terms, exposure), "y")
family <- settings$family
if (family == "ordinal") frame$y <- ordered(frame$y)
link <- if (is.null(settings$link)) list() else list(link = settings$link)

# The search evaluates this call again for each model, so it holds the rows by name.
fit_call <- function(formula, rows) {
  switch(family,
    "gaussian" = bquote(lm(.(formula), .(rows))),
    "multinomial" = bquote(nnet::multinom(.(formula), .(rows), trace = FALSE)),
    "ordinal" = bquote(ordinal::clm(.(formula), data = .(rows))),
    "negative-binomial" = bquote(MASS::glm.nb(.(formula), .(rows))),
    bquote(glm(.(formula), .(as.call(c(as.name(family), link))), .(rows)))
  )
}
# stepAIC estimates theta again for each candidate, and has no trouble with multinom.
search <- if (family %in% c("multinomial", "negative-binomial")) MASS::stepAIC else step

select_on <- function(rows) {
  assign("searched", rows, globalenv())
  start <- if (identical(settings$start, "full")) largest else smallest
  search(
    eval(fit_call(start, quote(searched)), globalenv()),
    scope = list(lower = smallest, upper = largest),
    direction = if (is.null(settings$direction)) "both" else settings$direction,
    k = if (is.null(settings$criterion)) 2 else settings$criterion,
    trace = 0
  )
}

run <- function() select_on(frame)

answer <- function(model) {
  steps <- as.character(model$anova$Step)[-1]
  parts <- strsplit(substring(steps, 3), ":")
  terms <- vapply(parts, function(part) paste(sort(part, method = "radix"), collapse = ":"), "")
  list(path = I(paste(substr(steps, 1, 1), terms)), AIC = AIC(model))
}

probe <- function() {
  typical <- reformulate(c(tail(predictors, 30), exposure), "y")
  eval(fit_call(typical, quote(head(frame, 50000))))
}
