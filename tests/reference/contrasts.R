# Standardised means and contrasts, from emmeans. Run `Rscript tests/reference/contrasts.R` from the
# top of the checkout. The weights and clinics are invented for the tests.
library(emmeans)
library(splines)
births <- MASS::birthwt
births$race <- factor(births$race, labels = c("white", "black", "other"))
births$w <- 40.5 + 31 * (births$lwt %% 7)
births$clinic <- (seq_len(nrow(births)) - 1) %% 23
tight <- glm.control(epsilon = 1e-14, maxit = 100)

# Every row at every setting, taken to the response's scale by emmeans, and averaged by weight.
standardised <- function(fit, data, settings, weights = rep(1, nrow(data)), vcov. = vcov(fit),
                         df = Inf, scale = "response") {
  cells <- expand.grid(settings)
  terms <- delete.response(terms(fit))
  rows <- do.call(rbind, lapply(seq_len(nrow(cells)), function(k) {
    data[names(cells)] <- cells[k, , drop = FALSE]
    model.matrix(terms, model.frame(terms, data, xlev = fit$xlevels))
  }))
  levels <- c(list(row = seq_len(nrow(data))), settings)
  grid <- emmobj(coef(fit), vcov., levels, rows, df = df, tran = family(fit)$link)
  if (scale == "response") grid <- regrid(grid)
  emmeans(grid, names(settings)[1], by = if (length(settings) > 1) names(settings)[2], weights = weights)
}
figures <- function(grid, ...) {
  found <- as.data.frame(summary(grid, infer = TRUE, ...))
  at <- which(names(found) == "SE")
  setNames(found[c(at - 1, at, at + 2, at + 3, ncol(found))],
           c("estimate", "std_error", "conf_low", "conf_high", "p_value"))
}
first <- function(grid) contrast(grid, "trt.vs.ctrl", adjust = "none")
all_pairs <- function(grid, adjust) figures(contrast(grid, "revpairwise", adjust = adjust))
# In emmeans, a scale's intervals come back through its inverse link.
means <- function(grid, scale) figures(regrid(grid, scale), type = "response")[1:4]
ratios <- function(grid) figures(first(regrid(grid, "log")))
same <- function(grid) {
  differences <- contrast(update(grid, by.vars = NULL), interaction = "trt.vs.ctrl")
  values <- predict(differences)
  count <- length(values)
  wald <- drop(values %*% solve(vcov(differences), values))
  pf(wald / count, count, summary(differences)$df[1], lower.tail = FALSE)
}

races <- list(race = levels(births$race))
smoking <- list(smoke = 0:1)
logit <- glm(low ~ ns(lwt, 3) + race * smoke + ht, binomial, births, control = tight)
risks <- standardised(logit, births, c(races, smoking))
odds <- emmeans(logit, ~ race | smoke)
line <- lm(bwt ~ lwt + race * smoke, births)
design <- survey::svydesign(~clinic, weights = ~w, data = births)
sampled <- survey::svyglm(low ~ lwt + race + smoke, design, family = quasibinomial(), control = tight)
weighted <- standardised(sampled, births, races, births$w, df = sampled$df.residual)
ships <- subset(MASS::ships, service > 0)
damage <- glm(incidents ~ type + year, poisson, ships, offset = log(service), control = tight)
rates <- standardised(damage, ships, list(type = levels(ships$type)), ships$service)
classes <- nnet::multinom(race ~ smoke, births, trace = FALSE, reltol = 1e-16, Hess = TRUE)

answers <- list(
  risks = means(risks, "logit"),
  `risk differences` = figures(first(risks)),
  `risk ratios` = ratios(risks),
  `odds ratios` = figures(first(odds)),
  spline = figures(first(emmeans(logit, ~lwt, at = list(lwt = c(110, 140))))),
  `spline risks` = means(standardised(logit, births, list(lwt = c(110, 121, 140))), "logit"),
  holm = all_pairs(odds, "holm"),
  `tukey z` = all_pairs(odds, "tukey"),
  `tukey t` = all_pairs(emmeans(line, ~ race | smoke), "tukey"),
  grams = figures(emmeans(line, ~ race | smoke))[1:4],
  `sampled risks` = means(weighted, "logit"),
  `sampled differences` = figures(first(weighted)),
  rates = means(rates, "log"),
  `rate ratios` = figures(first(emmeans(damage, ~type))),
  classes = figures(emmeans(classes, ~ race | smoke))[1:2],
  interactions = list(link = same(odds), difference = same(risks), grams = same(emmeans(line, ~ race | smoke)))
)
jsonlite::write_json(answers, "tests/reference/contrasts.json", digits = NA, auto_unbox = TRUE, dataframe = "columns")
