# Writes the R files in this folder. The rows are made up.
table <- data.frame(
  count = c(1L, NA, 3L),
  dose = structure(c(0.5, NA, -99), label = "Dose (mg)"),
  town = c("Köln", NA, "NA"),
  ill = c(TRUE, NA, FALSE),
  arm = factor(c("placebo", NA, "drug"), c("placebo", "drug", "both")),
  grade = ordered(c("low", "high", "low"), c("low", "high")),
  day = as.Date(c("2024-01-31", NA, "1960-02-01")),
  seen = as.POSIXct(c("2024-01-31 09:05:00", NA, "2024-06-01 00:00:00"), "UTC"),
  stay = as.difftime(c(1.5, NA, 3), units = "hours"),
  row.names = c("ann", "bob", "cy")
)
# As the packages haven and bit64 store them.
table$smoker <- structure(
  c(2, 9, 1), labels = c(Yes = 1, No = 2, Refused = 9), na_values = 9, label = "Smokes",
  class = c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double")
)
bits <- as.raw(c(0x01, 0, 0, 0, 0, 0, 0, 0x01, 0x80, rep(0, 7), rep(0, 7), 0x02))
table$id <- structure(readBin(bits, "double", 3, endian = "big"), class = "integer64")
table$scaled <- scale(c(1, 2, 3))
table$pair <- matrix(1:6, 3)
table$notes <- list(1, "a", NULL)
saveRDS(table, "table.rds")
other <- data.frame(x = 1:2)
line <- c(intercept = 1, slope = 2)
save(line, other, file = "one.rda", compress = "xz")
save(table, other, file = "two.rda", compress = "bzip2")
saveRDS(line, "vector.rds", version = 2, ascii = TRUE)
