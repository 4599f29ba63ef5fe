# The cases. Named arguments are glmkit's options; I() keeps a list of one from becoming a string.

# With infer = TRUE, glmkit is not told the family.
case <- function(name, data, formula, family, ..., infer = FALSE) {
  options <- c(list(family = family), list(...))
  if (infer) options$family <- NULL
  list(name = name, data = data, formula = formula, family = family, options = options)
}

births <- "low ~ age + lwt + race + smoke + ptl + ht + ui + ftv"
cancers <- "agegp + alcgp + tobgp"
absences <- "Days ~ Eth + Sex + Age + Lrn"
ozone <- "Ozone ~ Solar.R + Wind + Temp"

fits <- list(
  case("gaussian", "swiss", "Fertility ~ .", "gaussian", infer = TRUE),
  case("gaussian-log", "trees", "Volume ~ log(Girth) + log(Height)", "gaussian", link = "log"),
  case("gaussian-inverse", "cars", "mpg ~ wt + hp", "gaussian", link = "inverse"),
  case("gaussian-factor-and-boolean", "cars", "mpg ~ wt * manual + cyl", "gaussian"),
  case("gaussian-missing", "airquality", paste(ozone, "+ Month"), "gaussian"),
  case("gaussian-weights", "cars_extended", "mpg ~ wt + hp", "gaussian", weights = "times"),
  case("gaussian-zero-weights", "cars_extended", "mpg ~ wt + hp", "gaussian", weights = "w"),
  case("gaussian-offset", "cars", "mpg ~ wt + hp", "gaussian", offset = "qsec"),
  case("gaussian-aliased", "cars_extended", "mpg ~ gear + carb + gear_plus_carb + wt", "gaussian"),
  case("gaussian-no-intercept", "trees", "Volume ~ Girth + Height - 1", "gaussian"),
  case("gaussian-cell-means", "warpbreaks", "breaks ~ 0 + tension + wool", "gaussian"),
  case("gaussian-nested-slopes", "cars", "mpg ~ cyl + cyl:wt", "gaussian"),
  case("gaussian-intercept-only", "trees", "Volume ~ 1", "gaussian"),
  case("formula-poly", "cars", "mpg ~ poly(hp, 3) + wt", "gaussian"),
  case("formula-scale", "cars", "mpg ~ scale(hp) + scale(wt)", "gaussian"),
  case("formula-square", "cars", "mpg ~ hp + I(hp^2)", "gaussian"),
  case("formula-factor", "cars", "mpg ~ wt + factor(gear)", "gaussian"),
  case("formula-dot-squared", "trees", "Volume ~ .^2", "gaussian"),
  case("formula-dot-minus", "birthwt", "low ~ . - bwt - ftv", "binomial"),
  case("formula-offset", "insurance", "Claims ~ Group + Age + offset(log(Holders))", "poisson"),
  case("formula-cbind", "esoph", paste("cbind(ncases, ncontrols) ~", cancers), "binomial"),
  case("logit", "birthwt", births, "binomial", infer = TRUE),
  case("probit", "birthwt", births, "binomial", link = "probit"),
  case("cloglog", "birthwt", births, "binomial", link = "cloglog"),
  case("log-binomial", "birthwt", "low ~ smoke + race", "binomial", link = "log"),
  case("binomial-labels-missing", "pima", "type ~ glu + bp + bmi + ped", "binomial", infer = TRUE),
  case("binomial-boolean", "cars", "manual ~ wt + hp", "binomial", infer = TRUE),
  case("binomial-no-intercept", "birthwt", "low ~ 0 + lwt + smoke", "binomial"),
  case("binomial-weights", "cars_extended", "manual ~ mpg", "binomial", weights = "times"),
  case("binomial-offset", "birthwt", "low ~ lwt + race", "binomial", offset = "smoke"),
  case("binomial-trials", "esoph", paste("ncases ~", cancers), "binomial",
    trials = "total", infer = TRUE
  ),
  case("binomial-trials-weights", "esoph", paste("ncases ~", cancers), "binomial",
    trials = "total", weights = "times"
  ),
  case("binomial-proportions", "esoph", paste("share ~", cancers), "binomial", trials = "total"),
  case("poisson", "warpbreaks", "breaks ~ wool * tension", "poisson"),
  case("poisson-identity", "warpbreaks", "breaks ~ wool + tension", "poisson", link = "identity"),
  case("poisson-sqrt", "warpbreaks", "breaks ~ wool + tension", "poisson", link = "sqrt"),
  case("poisson-exposure", "insurance", "Claims ~ District + Group + Age", "poisson",
    exposure = "Holders", infer = TRUE
  ),
  case("poisson-offset", "ships", "incidents ~ type + year + period", "poisson",
    offset = "log_service"
  ),
  case("poisson-exposure-no-intercept", "ships", "incidents ~ 0 + type + period", "poisson",
    exposure = "service"
  ),
  case("poisson-zero-weights", "cars_extended", "carb ~ hp + wt", "poisson", weights = "w"),
  case("gamma-inverse", "airquality", ozone, "gamma", link = "inverse"),
  case("gamma-log", "airquality", ozone, "gamma", link = "log"),
  case("gamma-identity", "trees", "Volume ~ Girth + Height", "gamma", link = "identity"),
  case("gamma-weights", "cars_extended", "mpg ~ wt + hp", "gamma", link = "log", weights = "times"),
  case("negative-binomial", "quine", absences, "negative-binomial"),
  case("negative-binomial-exposure", "ships", "incidents ~ period", "negative-binomial",
    exposure = "service"
  ),
  case("quasi-poisson", "quine", absences, "quasi-poisson"),
  case("quasi-poisson-fractions", "trees", "Volume ~ Girth + Height", "quasi-poisson"),
  case("quasi-binomial", "esoph", "ncases ~ agegp + tobgp", "quasi-binomial", trials = "total"),
  case("quasi-binomial-fractions", "esoph", "share ~ agegp + alcgp", "quasi-binomial"),
  case("multinomial", "birthwt", "race ~ age + lwt + smoke", "multinomial", infer = TRUE),
  case("multinomial-iris", "iris", "Species ~ Sepal.Width", "multinomial"),
  case("multinomial-weights", "housing", "Sat ~ Infl + Type + Cont", "multinomial",
    weights = "Freq"
  )
)

step_searches <- list(
  case("swiss", "swiss", "Fertility", "gaussian", infer = TRUE),
  case("boston", "boston", "medv", "gaussian"),
  case("boston-full-bic", "boston", "medv", "gaussian", start = "full", criterion = "bic"),
  case("boston-interactions", "boston", "medv ~ (lstat + rm + dis + nox + ptratio + chas)^2",
    "gaussian"
  ),
  case("crime-backward", "crime", "y", "gaussian", start = "full", direction = "backward"),
  case("crime-forward-k4", "crime", "y", "gaussian", direction = "forward", criterion = 4),
  case("crime-start-list", "crime", "y", "gaussian", start = c("Po2", "GDP", "Time", "NW")),
  case("cars-keep", "cars", "mpg", "gaussian", keep = I("drat")),
  case("cars-transforms", "cars", "mpg ~ wt + I(wt^2) + hp + log(hp) + qsec + cyl", "gaussian"),
  case("cars-gaussian-log", "cars", "mpg", "gaussian", link = "log"),
  case("cars-weights", "cars_extended", "mpg", "gaussian",
    weights = "times", exclude = c("w", "gear_plus_carb")
  ),
  case("cars-zero-weights", "cars_extended", "mpg", "gaussian",
    weights = "w", exclude = c("times", "gear_plus_carb")
  ),
  case("cars-aliased", "cars_extended", "mpg", "gaussian", start = "full", exclude = c("w", "times")),
  case("swiss-no-intercept", "swiss", "Fertility", "gaussian", intercept = FALSE),
  case("ozone-missing", "airquality", "Ozone", "gaussian"),
  case("birthwt", "birthwt", "low", "binomial", exclude = I("bwt"), infer = TRUE),
  case("birthwt-bic", "birthwt", births, "binomial", criterion = "bic"),
  case("birthwt-probit-backward", "birthwt", births, "binomial",
    link = "probit", start = "full", direction = "backward"
  ),
  case("birthwt-cloglog", "birthwt", births, "binomial", link = "cloglog"),
  case("birthwt-keep-k3", "birthwt", births, "binomial", keep = c("age", "race"), criterion = 3),
  case("birthwt-interactions", "birthwt", "low ~ (age + lwt + smoke + ui + ftv)^2 + race + ht",
    "binomial", start = "full"
  ),
  case("birthwt-no-intercept", "birthwt", "low", "binomial",
    intercept = FALSE, candidates = c("age", "lwt", "smoke", "ptl", "ht", "ui", "ftv")
  ),
  case("pima-missing", "pima", "type", "binomial",
    candidates = c("npreg", "glu", "bp", "skin", "bmi", "ped", "age"), infer = TRUE
  ),
  case("esoph-trials", "esoph", "ncases", "binomial",
    trials = "total", candidates = c("agegp", "alcgp", "tobgp"), infer = TRUE
  ),
  case("esoph-cbind", "esoph", "cbind(ncases, ncontrols) ~ agegp + alcgp * tobgp", "binomial",
    start = "full"
  ),
  case("esoph-proportions-probit", "esoph", paste("share ~", cancers), "binomial",
    trials = "total", link = "probit", criterion = "bic"
  ),
  case("admissions-log-binomial", "admissions", "admitted", "binomial",
    trials = "applied", link = "log"
  ),
  case("insurance", "insurance", "Claims", "poisson", exposure = "Holders", infer = TRUE),
  case("insurance-interactions", "insurance",
    "Claims ~ (District + Group + Age)^2 + offset(log(Holders))", "poisson",
    start = "full"
  ),
  case("ships-offset", "ships", "incidents", "poisson", offset = "log_service", exclude = I("service")),
  case("warpbreaks-hierarchy", "warpbreaks", "breaks ~ wool * tension", "poisson"),
  case("quine-three-way", "quine", "Days ~ Eth * Sex * Age + Lrn", "poisson", criterion = "bic"),
  # No slow learner is in the oldest age group, so Age:Lrn has a column that adds no rank.
  case("quine-empty-cell", "quine", "Days ~ (Eth + Sex + Age + Lrn)^2", "poisson"),
  case("spambase", "spambase", "type", "binomial", infer = TRUE)
)

exact_searches <- list(
  case("gamma-log", "airquality", "Ozone", "gamma", link = "log"),
  case("gamma-inverse-bic", "cars", "mpg", "gamma",
    link = "inverse", start = "full", criterion = "bic"
  ),
  case("negative-binomial", "quine", "Days ~ (Eth + Sex + Age)^2 + Lrn", "negative-binomial"),
  case("negative-binomial-bic", "quine", absences, "negative-binomial",
    start = "full", criterion = "bic"
  ),
  case("multinomial", "birthwt", "race", "multinomial", exclude = I("bwt"), infer = TRUE),
  case("multinomial-weights", "housing", "Sat ~ (Infl + Type + Cont)^2", "multinomial",
    weights = "Freq", start = "full"
  ),
  case("aicc-gaussian", "crime", "y", "gaussian", start = "full", criterion = "aicc"),
  case("aicc-binomial", "birthwt", births, "binomial", criterion = "aicc"),
  case("qaic-poisson", "quine", "Days ~ (Eth + Sex + Age)^2 + Lrn", "quasi-poisson",
    criterion = "qaic"
  ),
  case("qaic-binomial", "admissions", "admitted", "quasi-binomial",
    trials = "applied", start = "full", criterion = "qaic"
  ),
  # Without an intercept, dropping the first factor recodes the second. step() misses that.
  case("factors-no-intercept", "warpbreaks", "breaks", "gaussian",
    intercept = FALSE, start = "full", criterion = "bic"
  )
)

polynomial <- function(degree) paste(c("y ~ x", sprintf("I(x^%d)", 2:degree)), collapse = " + ")
nist_formulas <- list(
  Filip = polynomial(10), Longley = "y ~ x1 + x2 + x3 + x4 + x5 + x6", NoInt1 = "y ~ 0 + x",
  Wampler1 = polynomial(5)
)
