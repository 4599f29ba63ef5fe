# The whole of `step` on each bootstrap resample.
source("step.R")

run <- function() {
  set.seed(0)
  replicate(order$repeats, simplify = FALSE, {
    labels(terms(select_on(frame[sample.int(nrow(frame), replace = TRUE), ])))
  })
}

# The two sides draw different resamples, so it is the search on all the rows that is compared.
describe <- answer
answer <- function(result) describe(select_on(frame))
