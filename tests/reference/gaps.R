# mice's pooled fits to tables that ship with R, for tests/test_gaps.py.
# Run from this folder: Rscript gaps.R
library(mice)

pooled <- function(data, formula, method) {
  imputed <- mice(data, m = 200, maxit = 5, method = method, seed = 1, printFlag = FALSE)
  fits <- lapply(complete(imputed, "all"), function(table) lm(formula, table))
  found <- summary(pool(as.mira(fits)))
  list(data = data, estimate = found$estimate, std_error = found$std.error)
}

air <- airquality[!is.na(airquality$Temp), c("Temp", "Ozone", "Solar.R", "Wind")]
flowers <- iris[c("Sepal.Width", "Sepal.Length", "Species")]
flowers$Species[seq(2, 150, 4)] <- NA

# Rubin's rules alone, for five estimates with a variance of 0.04 from 20 rows and 2 coefficients.
rules <- pool.scalar(c(1.1, 0.8, 1.3, 0.9, 1.0), rep(0.04, 5), n = 20, k = 2)

answers <- list(
  air = pooled(air, Temp ~ Ozone + Solar.R + Wind, "norm"),
  flowers = pooled(flowers, Sepal.Width ~ Sepal.Length + Species, c("", "", "polyreg")),
  rules = rules[c("b", "t", "df")]
)
jsonlite::write_json(answers, "gaps.json", digits = 10, dataframe = "columns", na = "null", auto_unbox = TRUE)
