# The tables that only the tests need. R reads them back from CSV, so both sides see one input.

export_test_data <- function() {
  admissions <- as.data.frame(UCBAdmissions["Admitted", , ], responseName = "admitted")
  admissions$applied <- as.vector(colSums(UCBAdmissions))
  cars <- transform(mtcars, cyl = factor(cyl), manual = am == 1, am = NULL)
  ships <- transform(
    subset(MASS::ships, service > 0),
    year = factor(year), period = factor(period), log_service = log(service)
  )
  tables <- list(
    admissions = admissions,
    airquality = transform(airquality, Month = factor(month.abb[Month], month.abb[5:9])),
    boston = MASS::Boston,
    cars = cars,
    # Invented weights, some of them zero, and an exact sum of two columns.
    cars_extended = transform(
      cars[c("mpg", "wt", "hp", "qsec", "drat", "gear", "carb", "manual")],
      gear_plus_carb = gear + carb, w = rep_len(c(1, 2, 0.5, 0, 3), 32), times = rep_len(1:3, 32)
    ),
    crime = MASS::UScrime,
    esoph = transform(
      esoph,
      total = ncases + ncontrols, share = ncases / (ncases + ncontrols), times = rep_len(1:3, 88)
    ),
    housing = MASS::housing,
    pima = MASS::Pima.tr2,
    quine = MASS::quine,
    ships = ships,
    swiss = setNames(swiss, sub(".", "", names(swiss), fixed = TRUE)),
    trees = trees,
    warpbreaks = warpbreaks
  )
  for (name in names(tables)) {
    path <- sprintf("%s/data/%s.csv", here, name)
    write.csv(tables[[name]], path, row.names = FALSE, quote = FALSE, na = "")
  }
  factor_levels <- lapply(tables, function(table) lapply(Filter(is.factor, table), levels))
  jsonlite::write_json(factor_levels, file.path(here, "data/levels.json"), pretty = TRUE)
}

read_data <- function(name) {
  folders <- c(file.path(here, "data"), "data/public")
  path <- Find(file.exists, sprintf("%s/%s.csv", folders, name))
  table <- read.csv(path, na.strings = "", check.names = FALSE)
  factors <- jsonlite::fromJSON(file.path(dirname(path), "levels.json"))[[name]]
  for (column in names(factors)) table[[column]] <- factor(table[[column]], factors[[column]])
  table
}
