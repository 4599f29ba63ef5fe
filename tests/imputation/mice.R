# Rewrites mice.json. From the top of a checkout: Rscript tests/imputation/mice.R
suppressMessages(library(mice))
data <- with(survival::pbc, data.frame(
  dead = +(status == 2), age, edema, bili = log(bili), albumin = log(albumin),
  protime = log(protime), copper = log(copper), ast = log(ast), chol = log(chol),
  hepato = factor(hepato)
))
copies <- mice(data, m = 100, seed = 1, printFlag = FALSE)
pooled <- pool(lapply(complete(copies, "all"), function(copy) glm(dead ~ ., binomial, copy)))$pooled
jsonlite::write_json(
  list(copies = copies$m, params = pooled$estimate, bse = sqrt(pooled$t), between = pooled$b),
  "tests/imputation/mice.json", digits = 8, auto_unbox = TRUE
)
