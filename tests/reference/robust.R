# Default robust errors, from survey and sandwich. Run `Rscript tests/reference/robust.R` from the
# top of the checkout. The weights and clinics are invented for the tests.
births <- MASS::birthwt
births$race <- factor(births$race)
births$w <- 40.5 + 31 * (births$lwt %% 7)
births$clinic <- (seq_len(nrow(births)) - 1) %% 23
tight <- glm.control(epsilon = 1e-14)

sampled <- function(formula, family, ids) {
  design <- survey::svydesign(ids, weights = ~w, data = births)
  fit <- survey::svyglm(formula, design, family = family, control = tight)
  table <- coef(summary(fit))
  list(error = table[, 2], p = table[, 4], race = survey::regTermTest(fit, ~race)$p[[1]])
}

risks <- glm(low ~ lwt + race + smoke, poisson, births, control = tight)
answers <- list(
  binomial = sampled(low ~ lwt + race + smoke, quasibinomial(), ~1),
  `binomial in clinics` = sampled(low ~ lwt + race + smoke, quasibinomial(), ~clinic),
  gaussian = sampled(bwt ~ lwt + race + smoke, gaussian(), ~1),
  `gaussian in clinics` = sampled(bwt ~ lwt + race + smoke, gaussian(), ~clinic),
  risks = list(
    error = sqrt(diag(sandwich::sandwich(risks))),
    race = car::Anova(risks, test.statistic = "Wald", vcov. = sandwich::sandwich(risks))["race", 3]
  )
)
jsonlite::write_json(answers, "tests/reference/robust.json", digits = NA, auto_unbox = TRUE)
