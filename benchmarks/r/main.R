# Times one R contender in this process, as worker.py does for Python.
#
# The contender's script sees `frame`, `predictors` and `settings`. It defines `run()`, which is
# timed, `answer(result)`, and, if it is slow, a short `probe()` to choose the thread setting by.
order <- jsonlite::fromJSON("order.json")
settings <- order$options
options(warn = -1)

read_frame <- function() {
  layout <- jsonlite::fromJSON("frame.json")
  source <- file("frame.bin", "rb")
  on.exit(close(source))
  list2DF(sapply(layout$columns, simplify = FALSE, function(name) {
    values <- readBin(source, "double", layout$rows)
    values[is.nan(values)] <- NA
    levels <- layout$levels[[name]]
    if (is.null(levels)) values else factor(levels[values + 1], levels)
  }))
}

resident <- function(field) {
  1024 * as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
}

now <- function() as.numeric(Sys.time())

timed <- function(work) {
  start <- now()
  result <- work()
  list(seconds = now() - start, result = result)
}

frame <- read_frame()
predictors <- setdiff(names(frame), c("y", "exposure", "weight", "site"))
source(order$script, chdir = TRUE)
rule <- order$rule
if (isTRUE(order$probe)) {
  run <- probe
  answer <- function(result) NULL
  rule <- lapply(rule, `/`, 4)
}

invisible(gc())
cat("5", file = "/proc/self/clear_refs")
before <- resident("VmRSS")
first <- timed(run)
outcome <- list(memory = resident("VmHWM") - before, answer = answer(first$result))
times <- first$seconds
start <- now()
while (times[1] < rule$once_above && now() - start < rule$repeat_for) {
  times <- c(times, timed(run)$seconds)
}
outcome$times <- I(times)
jsonlite::write_json(outcome, "outcome.json", auto_unbox = TRUE, digits = NA, null = "null")
