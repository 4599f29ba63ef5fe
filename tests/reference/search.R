# Two references for a search: R's step(), and a loop that refits every candidate.

parts_of <- function(term) strsplit(term, ":")[[1]]
sorted_parts <- function(terms) {
  vapply(terms, function(term) paste(sort(parts_of(term)), collapse = ":"), "")
}
is_inside <- function(inner, outer) inner != outer && all(parts_of(inner) %in% parts_of(outer))
rank_of <- function(fit) fit$edf %||% fit$rank

start_terms <- function(case, problem) {
  start <- case$options$start %||% "null"
  terms <- if (identical(start, "full")) problem$terms else setdiff(start, "null")
  union(case$options$keep, terms)
}

penalty_of <- function(case, problem) {
  criterion <- case$options$criterion %||% "aic"
  if (is.numeric(criterion)) criterion else c(aic = 2, bic = log(nrow(problem$data)))[[criterion]]
}

# A function from a fit to its criterion. logLik's df counts a dispersion or theta.
criterion_of <- function(case, problem) {
  if (identical(case$options$criterion, "aicc")) {
    return(function(fit) {
      df <- attr(logLik(fit), "df")
      AIC(fit) + 2 * df * (df + 1) / (nrow(problem$data) - df - 1)
    })
  }
  if (identical(case$options$criterion, "qaic")) {
    largest <- fit_terms(problem, problem$terms)
    dispersion <- sum(residuals(largest, "pearson")^2) / df.residual(largest)
    plain <- modifyList(problem, list(family = sub("quasi-", "", problem$family)))
    return(function(fit) {
      llf <- as.numeric(logLik(fit_terms(plain, attr(terms(fit), "term.labels"))))
      -2 * llf / dispersion + 2 * (fit$rank + 1)
    })
  }
  function(fit) AIC(fit, k = penalty_of(case, problem))
}

# Each of the two searches returns the terms of every model on its path.
step_models <- function(case, problem) {
  first <- do.call(glm, list(
    formula_of(problem, start_terms(case, problem)),
    family = family_of(problem), data = problem$data, weights = quote(.weight)
  ))
  scope <- list(
    lower = formula_of(problem, case$options$keep), upper = formula_of(problem, problem$terms)
  )
  last <- suppressWarnings(step(
    first, scope,
    direction = case$options$direction %||% "both", k = penalty_of(case, problem), trace = 0,
    keep = function(fit, aic) list(terms = attr(terms(fit), "term.labels"))
  ))
  lapply(last$keep["terms", ], function(terms) {
    problem$terms[match(sorted_parts(terms), sorted_parts(problem$terms))]
  })
}

exact_models <- function(case, problem) {
  criterion <- criterion_of(case, problem)
  direction <- case$options$direction %||% "both"
  models <- list(start_terms(case, problem))
  repeat {
    current <- models[[length(models)]]
    absent <- setdiff(problem$terms, current)
    drops <- Filter(
      function(term) direction != "forward" && !any(vapply(current, is_inside, NA, inner = term)),
      setdiff(current, case$options$keep)
    )
    adds <- Filter(
      function(term) direction != "backward" && !any(vapply(absent, is_inside, NA, outer = term)),
      absent
    )
    moves <- c(list(current), lapply(drops, setdiff, x = current), lapply(adds, append, x = current))
    values <- vapply(moves, function(terms) criterion(fit_terms(problem, terms)), 0)
    # A tie would make the reference depend on rounding.
    stopifnot(sum(values < min(values) + 1e-5) == 1)
    if (which.min(values) == 1) return(models)
    models <- c(models, moves[which.min(values)])
  }
}

search_figures <- function(case, problem, models) {
  fits <- lapply(models, function(terms) suppressWarnings(fit_terms(problem, terms)))
  before <- head(models, -1)
  after <- models[-1]
  ranks <- vapply(fits, rank_of, 0)
  path <- list(
    action = c("start", ifelse(lengths(after) > lengths(before), "add", "drop")),
    term = c("", unlist(Map(function(a, b) c(setdiff(a, b), setdiff(b, a)), before, after))),
    df = c(ranks[1], abs(diff(ranks))),
    deviance = vapply(fits, deviance, 0),
    criterion = vapply(fits, criterion_of(case, problem), 0)
  )
  c(
    list(
      family = case$family, nobs = nrow(problem$data),
      path = lapply(path, function(column) I(unname(column))), terms = I(models[[length(models)]])
    ),
    coefficient_figures(fits[[length(fits)]], problem$data)
  )
}

answer_step_search <- function(case) {
  problem <- prepare(case)
  search_figures(case, problem, step_models(case, problem))
}

answer_exact_search <- function(case) {
  problem <- prepare(case)
  search_figures(case, problem, exact_models(case, problem))
}
