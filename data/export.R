# Writes data/public/ from R's packages. Run from the top of a checkout: Rscript data/export.R

data(spam, package = "kernlab")
data(Mushroom, package = "cba")

# cba drops the first letter of UCI's "fibrous" in two columns.
for (column in names(Mushroom)) {
  levels(Mushroom[[column]]) <- sub("^ibrous$", "fibrous", levels(Mushroom[[column]]))
}

birthwt <- MASS::birthwt
birthwt$race <- factor(birthwt$race, labels = c("white", "black", "other"))

pbc <- survival::pbc
pbc$age <- round(pbc$age, 2)

tables <- list(
  spambase = spam, mushroom = Mushroom, birthwt = birthwt, insurance = MASS::Insurance, iris = iris,
  pbc = pbc
)
for (name in names(tables)) {
  path <- sprintf("data/public/%s.csv", name)
  write.csv(tables[[name]], path, row.names = FALSE, quote = FALSE, na = "")
}

# CSV has no place for the order of levels, which decides the reference level.
factor_levels <- lapply(tables, function(table) lapply(Filter(is.factor, table), levels))
jsonlite::write_json(factor_levels, "data/public/levels.json", pretty = TRUE)
