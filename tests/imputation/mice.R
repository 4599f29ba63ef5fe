# Rewrites mice.json. From the top of a checkout: Rscript tests/imputation/mice.R
suppressMessages(library(mice))
data <- read.csv("tests/reference/data/pima.csv", stringsAsFactors = TRUE)
copies <- mice(data, m = 500, maxit = 10, seed = 1, printFlag = FALSE)
fits <- with(copies, glm(type ~ npreg + glu + bp + skin + bmi + ped + age, binomial))
pooled <- pool(fits)$pooled
jsonlite::write_json(
  list(copies = copies$m, params = pooled$estimate, bse = sqrt(pooled$t), between = pooled$b),
  "tests/imputation/mice.json", digits = 8, auto_unbox = TRUE
)
