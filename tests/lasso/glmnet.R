# Rewrites glmnet.json. From the top of a checkout: Rscript tests/lasso/glmnet.R
suppressMessages(library(glmnet))
glmnet.control(epsnr = 1e-15, mxitnr = 1000, fdev = 0, devmax = 1)
table <- function(name) na.omit(read.csv(sprintf("tests/reference/data/%s.csv", name)))

# The last column is the response. `options` are glmkit's, and the rest are glmnet's.
case <- function(name, data, theirs, strength, ratio = 1, options = list(), ...) {
  x <- as.matrix(data[-ncol(data)])
  fit <- glmnet(x, data[[ncol(data)]], theirs, alpha = ratio, lambda = strength * c(8, 4, 2, 1),
                thresh = 1e-22, maxit = 1e8, ...)
  found <- coef(fit)
  # glmkit sets each class against the first.
  params <- if (is.list(found)) sapply(found[-1], \(b) b[, 4] - found[[1]][, 4]) else found[, 4]
  list(data = name, rows = nrow(data), columns = names(data), params = unname(params),
       options = c(options, strength = strength, l1_ratio = ratio))
}
boston <- table("boston")
pima <- table("pima")
cars <- table("cars_extended")
ships <- table("ships")
mileage <- cars[c("wt", "hp", "qsec", "drat", "mpg")]
crime <- head(table("crime"), 12)
gears <- cars[c("wt", "hp", "qsec", "drat", "mpg", "gear")]
grouped <- function(...) {
  case("cars_extended", gears, "multinomial", ..., options = list(family = "multinomial"),
       type.multinomial = "grouped")
}
fits <- list(
  gaussian = case("boston", boston, "gaussian", 0.1),
  gaussian_net = case("boston", boston, "gaussian", 0.5, 0.4),
  kept = case("boston", boston, "gaussian", 0.5, 0.7, list(keep = c("crim", "zn")),
              penalty.factor = c(0, 0, rep(1, 11))),
  weighted = case("cars_extended", mileage, "gaussian", 0.8, 0.5, list(weights = "w"),
                  weights = cars$w),
  wide = case("crime", crime, "gaussian", 15),
  wide_net = case("crime", crime, "gaussian", 15, 0.1),
  binomial = case("pima", pima, "binomial", 0.02),
  binomial_net = case("pima", pima, "binomial", 0.05, 0.3),
  probit = case("pima", transform(pima, type = 1 * (type == "Yes")), binomial("probit"), 0.03,
                options = list(link = "probit")),
  poisson = case("ships", ships[c("year", "period", "service", "incidents")], "poisson", 0.3, 0.8,
                 list(family = "poisson", offset = "log_service"), offset = ships$log_service),
  gamma = case("boston", boston, Gamma("log"), 0.01,
               options = list(family = "gamma", link = "log")),
  tweedie = case("ships", ships[c("year", "period", "log_service", "incidents")],
                 statmod::tweedie(1.5, 0), 0.15, options = list(family = "tweedie(1.5)")),
  multinomial = grouped(0.05),
  multinomial_net = grouped(0.05, 0.5)
)

# A curve over fixed folds. glmkit standardises once, where glmnet would do so in each fold.
x <- scale(as.matrix(pima[1:7])) * sqrt(nrow(pima) / (nrow(pima) - 1))
top <- glmnet(x, pima$type, "binomial", standardize = FALSE)$lambda[1]
cv <- cv.glmnet(x, pima$type, family = "binomial", foldid = seq_len(nrow(x)) %% 10 + 1,
                lambda = top * 1e-4^(0:99 / 99), standardize = FALSE, thresh = 1e-18)
curve <- list(strengths = cv$lambda, means = cv$cvm, errors = cv$cvsd, cv = cv$lambda.min,
              `1se` = cv$lambda.1se)
jsonlite::write_json(list(fits = fits, curve = curve), "tests/lasso/glmnet.json", digits = 11,
                     auto_unbox = TRUE)
