# R's answers for the models in glm.py, which runs this.
library(jsonlite)
library(sandwich)
paths <- commandArgs(trailingOnly = TRUE)

answer <- function(case) {
  data <- read.csv(case$file, stringsAsFactors = TRUE)
  data$.weights <- if (is.null(case$weights)) 1 else data[[case$weights]]
  control <- glm.control(1e-14, 100)
  fit <- glm(as.formula(case$formula), case$family, data, .weights, control = control)
  # One more step, as glm keeps the weights of the step before its last.
  fit <- glm(as.formula(case$formula), case$family, data, .weights, start = coef(fit), control = control)
  robust <- if (is.null(case$cluster)) vcovHC(fit, "HC3") else
    vcovCL(fit, data[[case$cluster]], type = "HC0", cadjust = FALSE)
  list(
    estimate = unname(coef(fit)), std_error = unname(sqrt(diag(vcov(fit)))),
    p_value = unname(coef(summary(fit))[, 4]), robust_std_error = unname(sqrt(diag(robust))),
    deviance = deviance(fit), null_deviance = fit$null.deviance, aic = AIC(fit),
    fitted = unname(head(fitted(fit))), leverage = unname(head(hatvalues(fit))),
    cooks_distance = unname(head(cooks.distance(fit)))
  )
}

write_json(lapply(read_json(paths[1]), answer), paths[2], digits = NA, auto_unbox = TRUE, pretty = TRUE)
