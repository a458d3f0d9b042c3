# Writes margins.json. Run from the project's root: Rscript tests/reference/margins.R
library(emmeans)
d <- na.omit(read.csv("examples/penguins.csv", stringsAsFactors = TRUE, na.strings = c("", "NA")))
cases <- list(
  list(formula = "body_mass_g ~ species + sex + flipper_length_mm", g = "species"),
  list(formula = "body_mass_g ~ species * sex + island + bill_depth_mm", g = "species", by = "sex"),
  list(formula = "body_mass_g ~ species * sex + bill_depth_mm", g = "sex", by = "species"),
  # No island has over two species, so none has a pair to adjust for. emmeans would count the empty cells.
  list(formula = "bill_length_mm ~ species * island", g = "species", by = "island", adjust = "none"),
  list(formula = "log(body_mass_g) ~ island + sex + bill_length_mm", g = "island")
)
answer <- function(case, robust) {
  model <- lm(as.formula(case$formula), d)
  covariance <- if (robust == "none") vcov(model, complete = FALSE) else sandwich::vcovHC(model, robust)
  grid <- emmeans(model, case$g, by = case$by, weights = "proportional", vcov. = covariance, nesting = NULL)
  logged <- startsWith(case$formula, "log")
  means <- summary(if (logged) update(grid, tran = "log") else grid, type = "response")
  pairs <- summary(pairs(grid, reverse = TRUE), infer = TRUE, adjust = c(case$adjust, "tukey")[1])
  within <- function(table) if (is.null(case$by)) case$g else as.character(table[[case$by]])
  c(case, list(
    robust = robust,
    means = data.frame(
      within = within(means), level = means[[case$g]], mean = means[[attr(means, "estName")]],
      ci_low = means$lower.CL, ci_high = means$upper.CL
    ),
    pairs = data.frame(
      within = within(pairs), contrast = pairs$contrast, difference = pairs$estimate,
      ci_low = pairs$lower.CL, ci_high = pairs$upper.CL, adjusted_p_value = pairs$p.value
    )
  ))
}
model <- lm(body_mass_g ~ flipper_length_mm * species + sex, d)
slopes <- summary(emtrends(model, "species", "flipper_length_mm", vcov. = sandwich::vcovHC(model, "HC1")), infer = TRUE)
jsonlite::write_json(
  list(
    levels = c(lapply(cases, answer, "none"), lapply(cases, answer, "HC1")),
    slopes = unname(as.matrix(slopes[c("flipper_length_mm.trend", "lower.CL", "upper.CL", "p.value")]))
  ),
  "tests/reference/margins.json", digits = NA, auto_unbox = TRUE, na = "null"
)
