# Rewrites R's answers and the data behind them. The tests never run this.
# From the top of a checkout: Rscript tests/reference/make.R

here <- "tests/reference"
options(contrasts = c("contr.treatment", "contr.treatment"), warn = 1)
for (part in c("data.R", "fit.R", "search.R", "cases.R")) source(file.path(here, part))

# jsonlite stops at 15 digits, and a double needs 17.
full_precision <- function(x) {
  if (is.list(x)) return(lapply(x, full_precision))
  if (!is.numeric(x)) return(x)
  bracket <- function(items) paste0("[", paste(items, collapse = ","), "]")
  text <- ifelse(is.na(x), "null", sprintf("%.17g", as.double(x)))
  if (is.matrix(x)) text <- apply(text, 1, bracket)
  structure(if (length(x) > 1 || inherits(x, "AsIs")) bracket(text) else text, class = "json")
}

# A case to a line.
write_cases <- function(cases, answer, file) {
  lines <- vapply(cases, function(case) {
    message(case$name)
    record <- c(case[c("name", "data", "formula", "options")], answer(case))
    jsonlite::toJSON(full_precision(record), auto_unbox = TRUE, json_verbatim = TRUE)
  }, "")
  writeLines(c("[", paste(lines, collapse = ",\n"), "]"), file.path(here, file))
}

# How many digits of NIST's certified values R's glm gets right, at worst.
nist_digits <- function(name, formula) {
  certified <- jsonlite::fromJSON("data/nist/certified.json")[[name]]
  fit <- summary(glm(formula, data = read.csv(sprintf("data/nist/%s.csv", name))))
  digits <- function(found, true) {
    round(-log10(max(abs(found - true) / ifelse(true == 0, 1, abs(true)), 1e-15)), 1)
  }
  list(
    formula = formula,
    coef = digits(fit$coefficients[, 1], certified$coef),
    se = digits(fit$coefficients[, 2], certified$se),
    residual_sd = digits(sqrt(fit$dispersion), certified$residual_sd)
  )
}

export_test_data()
jsonlite::write_json(
  Map(nist_digits, names(nist_formulas), nist_formulas), file.path(here, "nist.json"),
  auto_unbox = TRUE, pretty = TRUE
)
write_cases(fits, answer_fit, "fits.json")
write_cases(exact_searches, answer_exact_search, "exact_searches.json")
write_cases(step_searches, answer_step_search, "step_searches.json")
