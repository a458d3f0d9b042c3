# Writes robust.json: the answers of clubSandwich and sandwich. From the project's root:
#     Rscript tests/reference/robust.R
# The tests read the same tables from the rdatasets package.
suppressMessages({library(clubSandwich); library(sandwich); library(jsonlite)})
data(PetersenCL, package = "sandwich")

# `columns` are tested one at a time, and then together. With no `cluster`, each row is its own.
one_way <- function(table, formula, columns, cluster = NULL, kinds = c("CR0", "CR1", "CR2", "CR3")) {
  data <- as.data.frame(get(table))
  model <- lm(as.formula(sub("C\\((\\w+)\\)", "factor(as.character(\\1))", formula)), data)
  groups <- if (is.null(cluster)) seq_len(nrow(data)) else as.character(data[[cluster]])
  answer <- function(kind) {
    v <- vcovCR(model, groups, type = if (kind == "CR1") "CR1S" else kind)
    single <- coef_test(model, v, coefs = columns)
    joint <- Wald_test(model, constrain_zero(columns), v, test = if (kind == "CR2") "HTZ" else "Naive-F")
    list(std_error = single$SE, df = single$df_Satt, p_value = single$p_Satt,
         f = joint$Fstat, joint_df = joint$df_denom, joint_p_value = joint$p_val)
  }
  list(table = table, formula = formula, columns = columns, cluster = cluster, kinds = sapply(kinds, answer, simplify = FALSE))
}

two_way <- function(data, formula, cluster) {
  model <- lm(formula, data)
  list(CR0 = vcovCL(model, cluster, type = "HC0", cadjust = FALSE), CR1 = vcovCL(model, cluster, type = "HC1"),
       CR3 = vcovCL(model, cluster, type = "HC3", cadjust = TRUE))
}

few <- subset(PetersenCL, firm <= 30)
write_json(list(
  one_way = list(
    one_way("mtcars", "mpg ~ wt + hp + qsec", c("wt", "hp")),
    one_way("mtcars", "mpg ~ wt + hp + qsec", c("wt", "hp"), "carb"),
    one_way("ChickWeight", "weight ~ Time + I(Time^2) + C(Diet)", c("Time", "I(Time^2)"), "Chick"),
    one_way("ChickWeight", "weight ~ Time + I(Time^2) + C(Chick)", c("Time", "I(Time^2)"), "Chick", c("CR0", "CR1", "CR2"))
  ),
  two_way = list(
    panel = two_way(few, y ~ x, few[c("firm", "year")]),
    cells = two_way(few, y ~ x, data.frame(few$firm, few$year %/% 2))
  )
), "tests/reference/robust.json", auto_unbox = TRUE, digits = NA, null = "null", pretty = TRUE)
