# Usage: Rscript answers.R DATA_FOLDER OUTPUT_FILE. Run it through make.py, which writes the data.
suppressMessages({library(lmerTest); library(ordinal); library(emmeans); library(jsonlite)})
emm_options(lmer.df = "satterthwaite", msg.interaction = FALSE, msg.nesting = FALSE)
paths <- commandArgs(trailingOnly = TRUE)
load_data <- function(name) read.csv(file.path(paths[1], paste0(name, ".csv")), stringsAsFactors = TRUE)
linear <- function(formula, data) {
  suppressMessages(do.call(lmer, list(formula, data, control = lmerControl(optimizer = "bobyqa"))))
}
rows <- function(tested) {
  tested <- as.data.frame(tested)
  list(estimate = I(tested$estimate), std_error = I(tested$SE), p_value = I(tested$p.value))
}
plain <- function(means, method, ...) rows(contrast(means, method, adjust = "none", ...))
answers <- list()

# Conditions, with unequal cells ----------------------------------------------------------------
labelled <- load_data("labelled")
fit <- linear(rating ~ source * condition + (1|rater) + (1|item) + (1|rater:source) +
  (1|item:source) + (1|item:condition) + (1|item:source:condition), labelled)
cells <- emmeans(fit, ~ condition * source)
means <- as.data.frame(cells)
answers$conditions <- list(
  tests = anova(fit)[["Pr(>F)"]],
  contrasts = plain(emmeans(fit, "condition"), "revpairwise"),
  within_sources = plain(cells, "revpairwise", by = "source"),
  within_conditions = plain(cells, "revpairwise", by = "condition"),
  interactions = rows(contrast(cells, interaction = "revpairwise", adjust = "none")),
  means = list(estimate = means$emmean, conf_low = means$lower.CL, conf_high = means$upper.CL))

# The plan --------------------------------------------------------------------------------------
styles <- load_data("styles")
styles$source <- relevel(styles$source, "human")  # then a-plain, a-warm, b-plain, b-warm
ages <- tapply(styles$age, styles$rater, mean)
styles$z <- (styles$age - mean(ages)) / sd(ages)
main <- rating ~ source + (1|rater) + (1|item) + (1|rater:source) + (1|item:source)
weighted <- function(weights) {
  styles$w <- weights[as.integer(styles$source)]
  fit <- linear(update(main, . ~ . + (0 + w|rater) + (0 + w|item)), styles)
  plain(emmeans(fit, "source"), list(weights))
}
answers$warm <- weighted(c(0, -0.5, 0.5, -0.5, 0.5))
answers$model_by_style <- weighted(c(0, -1, 1, 1, -1))
against <- function(fit) contrast(emmeans(fit, "source"), "trt.vs.ctrl", adjust = "none")
answers$equivalence <- rows(test(against(linear(main, styles)), delta = 5))
fewer <- styles[-(1:50 * 3), ]
answers$adjusted <- rows(against(linear(update(main, . ~ . + z + topic), fewer)))
fit <- linear(update(main, . ~ . + source * z + (0 + z|item) + (0 + z|item:source)), styles)
slopes <- as.data.frame(test(emtrends(fit, "source", var = "z")))
answers$age <- list(test = anova(fit)["source:z", "Pr(>F)"],
  slopes = list(estimate = slopes$z.trend, std_error = slopes$SE, p_value = slopes$p.value))
fit <- linear(update(main, . ~ . + source * topic + (1|rater:topic) + (1|rater:source:topic)), styles)
answers$topic <- list(test = anova(fit)["source:topic", "Pr(>F)"])
styles$label <- ordered(findInterval(styles$rating, c(46, 56)))
fit <- clmm(label ~ source + (1|rater) + (1|item) + (1|rater:source) + (1|item:source), data = styles)
answers$ordinal_pair <- unname(coef(fit)["sourcea-warm"] - coef(fit)["sourceb-warm"])

# A total, and guesses --------------------------------------------------------------------------
wide <- reshape(load_data("questionnaire"), direction = "wide", timevar = "dimension",
  idvar = c("rater", "item", "source", "guess"))
parts <- wide[paste0("rating.", c("understood", "cared", "heard", "dismissed"))]
parts[[4]] <- 8 - parts[[4]]
factor_model <- factanal(parts, 1)
sds <- sapply(parts, sd)
common <- sum(factor_model$loadings * sds)^2
wide$total <- rowMeans(parts)
groups <- . ~ . + (1|rater) + (1|item) + (1|rater:source) + (1|item:source)
answers$total <- list(
  alpha = 4 / 3 * (1 - sum(sds^2) / var(rowSums(parts))),
  omega = common / (common + sum(factor_model$uniquenesses * sds^2)),
  loadings = as.vector(factor_model$loadings),
  contrast = rows(against(linear(update(total ~ source, groups), wide))))
wide$signal <- (wide$source == "llm") - 0.5
# glmer's probit model uses the expected information, and clmm's the observed, as the kit does.
fit <- clmm(guess ~ signal + (1|rater) + (1|item) + (1|rater:source) + (1|item:source), data = wide,
  link = "probit")
found <- coef(summary(fit))  # the threshold, and then the slope
answers$guesses <- list(d_prime = found[2, 1], criterion = found[1, 1], std_errors = unname(found[2:1, 2]))
fit <- linear(update(update(total ~ source + guess, groups), . ~ . + (1|rater:guess) + (1|item:guess)), wide)
answers$by_guess <- plain(emmeans(fit, "guess"), "revpairwise")

lines <- sapply(answers, toJSON, auto_unbox = TRUE, digits = I(7))
writeLines(c("{", paste0('"', names(answers), '": ', lines, collapse = ",\n"), "}"), paths[2])
