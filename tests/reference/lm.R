# R's answers for the cases that lm.py writes to a folder. Needs car, sandwich, lmtest and jsonlite.
suppressMessages({ library(car); library(sandwich); library(lmtest); library(jsonlite); library(splines) })
invisible(Sys.setlocale("LC_COLLATE", "C"))  # levels sort as they do in Python
folder <- commandArgs(TRUE)[1]
cases <- read_json(file.path(folder, "cases.json"))
read <- function(name)
  read.csv(file.path(folder, paste0(basename(name), ".csv")), na.strings = "", stringsAsFactors = TRUE)

model <- function(case) {
  data <- read(case$table)
  plain <- is.null(case$weights)
  data$.w <- if (plain) 1 else data[[case$weights]]
  fit <- lm(as.formula(case$formula), data, weights = .w)
  used <- as.integer(rownames(model.frame(fit)))
  s <- summary(fit)
  errors <- function(v) unname(sqrt(diag(v)))
  coefficients <- list(estimate = unname(coef(fit)), std_error = errors(vcov(fit)),
                       p_value = unname(s$coefficients[, 4]))
  for (kind in c("HC0", "HC1", "HC2", "HC3")) coefficients[[kind]] <- errors(vcovHC(fit, kind))
  coefficients$newey_west_4_lags <- errors(NeweyWest(fit, lag = 4, prewhite = FALSE, adjust = TRUE))
  if (!is.null(case$cluster))
    coefficients$cluster_cr1 <- errors(vcovCL(fit, data[[case$cluster]][used], type = "HC1"))
  type2 <- head(Anova(fit, type = 2), -1)
  inflation <- as.matrix(suppressMessages(suppressWarnings(vif(fit))))[, 1]
  first <- 1:10
  interval <- predict(fit, data[used[first], ], interval = "prediction", weights = data$.w[used[first]])
  c(case, list(
    stats = list(n = nobs(fit), df_resid = fit$df.residual, rss = deviance(fit), sigma2 = s$sigma^2,
                 r_squared = s$r.squared, adj_r_squared = s$adj.r.squared,
                 f = unname(s$fstatistic[1]), log_likelihood = as.numeric(logLik(fit))),
    durbin_watson = if (plain) unname(durbinWatsonTest(residuals(fit))) else NA,
    breusch_pagan_koenker = if (plain) unname(bptest(fit)$statistic) else NA,
    coefficients = coefficients,
    terms = list(sum_sq = type2[, 1], df = type2[, 2], f = type2[, 3],
                 gvif = unname(inflation[rownames(type2)])),
    first_observations = lapply(list(
      row = used[first] - 1, leverage = hatvalues(fit)[first], studentized = rstudent(fit)[first],
      cooks_distance = cooks.distance(fit)[first], dffits = dffits(fit)[first], fitted = interval[, 1],
      prediction_low = interval[, 2], prediction_high = interval[, 3]), unname)))
}

cars <- read("mtcars")
new <- cars[unlist(cases$new_rows) + 1, ]
old <- cars[-(unlist(cases$new_rows) + 1), ]

spelling <- function(case) {
  run <- function(formula) {
    given <- lapply(Filter(length, list(weights = case$weights, subset = case$where)), str2lang)
    do.call(lm, c(list(as.formula(formula), quote(old)), given))
  }
  fit <- run(case$formula)
  replayed <- if (is.null(case$replayed)) fit else run(case$replayed)
  c(case, list(names = I(names(coef(fit))), estimates = I(unname(coef(fit))), fitted = unname(fitted(fit)),
               predicted = unname(predict(replayed, new))))
}

cat(toJSON(list(models = lapply(cases$models, model), spellings = lapply(cases$spellings, spelling)),
           auto_unbox = TRUE, digits = NA, na = "null"))
