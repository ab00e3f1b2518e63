# Usage: Rscript answers.R DATA_FOLDER OUTPUT_FOLDER. Run it through make.py, which writes the data.
suppressMessages({library(lmerTest); library(ordinal); library(emmeans); library(jsonlite)})
emm_options(lmer.df = "satterthwaite", msg.interaction = FALSE, msg.nesting = FALSE)
set.seed(1)
folders <- commandArgs(trailingOnly = TRUE)

load_data <- function(name) {
  data <- read.csv(file.path(folders[1], paste0(name, ".csv")), stringsAsFactors = TRUE)
  data$source <- relevel(data$source, "human")
  for (column in c("y2", "y3", "y5", "y10")) data[[column]] <- ordered(data[[column]])
  data
}
save_json <- function(name, entries) {
  lines <- sapply(entries, toJSON, auto_unbox = TRUE, digits = I(7), na = "null")
  writeLines(c("{", paste0('"', names(entries), '": ', lines, collapse = ",\n"), "}"),
    file.path(folders[2], paste0(name, ".json")))
}
fit_model <- function(data, family, formula, link = "logit", reml = TRUE) {
  formula <- as.formula(formula)
  suppressMessages(switch(family,
    gaussian = do.call(lmer, list(formula, data, REML = reml,
      control = lmerControl(optimizer = "bobyqa"))),
    # At its default tolerance glmer's log-likelihood is off in the second decimal.
    binomial = do.call(glmer, list(formula, data, family = binomial,
      control = glmerControl(optimizer = "bobyqa", tolPwrss = 1e-12))),
    ordinal = do.call(clmm, list(formula, data = data, link = link))))
}

# Whole fits ------------------------------------------------------------------------------------
case <- function(name, family, formula, link = "logit", reml = TRUE) {
  data <- load_data(name)
  fit <- fit_model(data, family, formula, link, reml)
  table <- coef(summary(fit))
  out <- list(data = name, checksum = sum(data$score), family = family, formula = formula,
    log_likelihood = as.numeric(logLik(fit)), aic = AIC(fit), terms = I(rownames(table)),
    estimates = I(unname(table[, 1])), std_errors = I(unname(table[, 2])))
  out$sds <- I(unname(unlist(lapply(VarCorr(fit), function(v) sqrt(diag(v))))))
  out$groups <- I(names(VarCorr(fit)))
  out$correlations <- I(as.numeric(unlist(lapply(VarCorr(fit),
    function(v) if (nrow(v) > 1) cov2cor(v)[lower.tri(v)]))))
  if (family != "gaussian") return(c(out, link = link))
  c(out, list(reml = reml, df = I(unname(table[, "df"])), residual_sd = sigma(fit)))
}
crossed <- function(fixed) paste(fixed, "+ (1|rater) + (1|item)")
save_json("fits", list(
  gaussian_small = case("small", "gaussian", crossed("score ~ source")),
  gaussian_large = case("large", "gaussian", crossed("score ~ source * mood + x + (1|topic)")),
  gaussian_unbalanced = case("unbalanced", "gaussian", crossed("score ~ source * x")),
  gaussian_ml = case("unbalanced", "gaussian", crossed("score ~ source * x"), reml = FALSE),
  gaussian_singular = case("singular", "gaussian", crossed("score ~ source + x")),
  gaussian_intercept_only = case("medium", "gaussian", crossed("score ~ 1")),
  gaussian_slopes = case("slopes", "gaussian", "score ~ source + x + (x|rater) + (1|item)"),
  gaussian_three_slopes = case("slopes", "gaussian", "score ~ x + (x + wave|rater) + (1|item)"),
  gaussian_double_bar = case("slopes", "gaussian", "score ~ source + x + (x||rater) + (1|item)"),
  gaussian_nested = case("medium", "gaussian", "score ~ source + (1|topic/item) + (1|rater)"),
  gaussian_colon = case("medium", "gaussian", crossed("score ~ source + (1|item:source)")),
  gaussian_aliased = case("medium", "gaussian", crossed("score ~ source + wave * kind")),
  gaussian_no_intercept = case("medium", "gaussian", crossed("score ~ 0 + source + source:x")),
  gaussian_transforms = case("medium", "gaussian",
    crossed("score ~ source/mood + poly(x, 2) + I(x^3) + offset(x/2)")),
  binomial_small = case("small", "binomial", "good ~ source + (1|item)"),
  binomial_large = case("large", "binomial", crossed("good ~ source + x")),
  binomial_unbalanced = case("unbalanced", "binomial", crossed("good ~ source + x")),
  binomial_singular = case("singular", "binomial", crossed("good ~ source + x")),
  binomial_intercept_only = case("medium", "binomial", crossed("good ~ 1")),
  binomial_slopes = case("slopes", "binomial", "good ~ source + x + (x|rater) + (1|item)"),
  ordinal_small = case("small", "ordinal", crossed("y3 ~ source")),
  ordinal_large = case("large", "ordinal", crossed("y3 ~ source * mood + (1|topic)")),
  ordinal_unbalanced = case("unbalanced", "ordinal", crossed("y5 ~ source + x")),
  ordinal_2 = case("medium", "ordinal", crossed("y2 ~ source + x")),
  ordinal_2_probit = case("medium", "ordinal", crossed("y2 ~ source + x"), "probit"),
  ordinal_5_probit = case("medium", "ordinal", crossed("y5 ~ source * x"), "probit"),
  ordinal_10 = case("medium", "ordinal", crossed("y10 ~ source + x")),
  ordinal_singular = case("singular", "ordinal", crossed("y3 ~ source + x")),
  ordinal_intercept_only = case("medium", "ordinal", crossed("y3 ~ 1")),
  ordinal_slopes = case("slopes", "ordinal", "y5 ~ source + x + (x|rater) + (1|item)"),
  ordinal_nested = case("medium", "ordinal", "y5 ~ source + (1|topic/item) + (1|rater)")
))

# What is derived from a fit ----------------------------------------------------------------------
columns <- function(table, ...) lapply(as.data.frame(table)[c(...)], function(x) I(unname(x)))
tests <- function(grid, method, adjust) {
  table <- as.data.frame(summary(contrast(grid, method, adjust = adjust), infer = TRUE))
  names(table)[ncol(table) - 3:0] <- c("conf_low", "conf_high", "statistic", "p_adjusted")
  columns(table, "contrast", "estimate", "SE", "df", "conf_low", "conf_high", "p_adjusted")
}
derived <- function(family, outcome) {
  fit <- fit_model(load_data("unbalanced"), family, crossed(paste(outcome, "~ source * mood + x")))
  means <- emmeans(fit, "source")
  list(
    means = columns(means, "emmean", "SE"),
    means_at = columns(emmeans(fit, "source", at = list(x = 2, mood = "upset")), "emmean", "SE"),
    tukey = tests(means, "revpairwise", "tukey"),
    dunnett = tests(means, "trt.vs.ctrl", "mvt"),
    holm = tests(emmeans(fit, "source", by = "mood"), "revpairwise", "holm"),
    bh = tests(emmeans(fit, "source", by = "mood"), "revpairwise", "BH"),
    joint = columns(joint_tests(fit), "model term", "df1", "F.ratio"),
    modes = I(ranef(fit)$rater[1:5, 1]))
}
medium <- load_data("medium")
unbalanced <- load_data("unbalanced")
linear <- fit_model(unbalanced, "gaussian", crossed("score ~ source * mood + x"))
smaller <- fit_model(unbalanced, "gaussian", crossed("score ~ source + x"))
ordinal <- fit_model(unbalanced, "ordinal", crossed("y5 ~ source * mood + x"))
slopes <- fit_model(load_data("slopes"), "gaussian", "score ~ source + x + (x|rater) + (1|item)")
binary <- fit_model(unbalanced, "binomial", crossed("good ~ source * mood + x"))
nested <- fit_model(medium, "gaussian", crossed("score ~ source + wave * kind"))
by_arm <- fit_model(load_data("arms"), "gaussian", paste(
  "score ~ source + x + (1|item) + (0 + dummy(source, 'human')|rater) +",
  "(0 + dummy(source, 'alpha')|rater) + (0 + dummy(source, 'beta')|rater)"))
shifted <- function(fit) list(log_likelihood = as.numeric(logLik(fit)),
  terms = I(rownames(coef(summary(fit)))), estimates = I(unname(coef(summary(fit))[, 1])),
  std_errors = I(unname(coef(summary(fit))[, 2])))
plain <- clm(y5 ~ source + x, data = medium)
spread <- clm(y5 ~ source + x, scale = ~wave, data = medium)
save_json("derived", list(
  versions = sapply(c("lme4", "lmerTest", "ordinal", "emmeans"),
    function(package) as.character(packageVersion(package)), simplify = FALSE),
  gaussian = derived("gaussian", "score"),
  binomial = derived("binomial", "good"),
  ordinal = derived("ordinal", "y5"),
  anova = columns(anova(fit_model(unbalanced, "gaussian", crossed("score ~ source * mood"))),
    "NumDF", "DenDF", "F value", "Pr(>F)"),
  ratio_gaussian = columns(suppressMessages(anova(smaller, linear))[2, ], "Chisq", "Df"),
  ratio_ordinal = columns(
    anova(fit_model(unbalanced, "ordinal", crossed("y5 ~ source + x")), ordinal)[2, ],
    "LR.stat", "df"),
  slope_modes = columns(as.data.frame(ranef(slopes, whichel = "rater"))[c(1:3, 61:63), ],
    "condval", "condsd"),
  fitted_gaussian = I(unname(head(fitted(slopes)))),
  fitted_binomial = I(unname(head(fitted(binary)))),
  probabilities = columns(emmeans(ordinal, ~ y5 | source, mode = "prob"), "prob", "SE"),
  nested = tests(emmeans(nested, ~ kind | wave, nesting = "source %in% kind"), "revpairwise", "none"),
  by_arm = list(log_likelihood = as.numeric(logLik(by_arm)),
    sds = as.data.frame(VarCorr(by_arm))$sdcor[1:3], std_errors = unname(coef(summary(by_arm))[, 2])),
  plain = shifted(plain),
  scale = shifted(spread),
  scale_probabilities = columns(emmeans(spread, ~ y5 | wave, mode = "prob"), "prob", "SE"),
  nominal = shifted(clm(y5 ~ source + x, nominal = ~wave, data = medium)),
  nominal_test = columns(nominal_test(plain)[-1, ], "Df", "LRT"),
  # By quadrature: with a scale, clmm2's Laplace fit is far from its own quadrature fit.
  mixed_scale = shifted(clmm2(y5 ~ source + x, scale = ~wave, random = rater, data = medium,
    Hess = TRUE, nAGQ = 15)),
  mixed_nominal = shifted(clmm2(y5 ~ source + x, nominal = ~wave, random = rater, data = medium,
    Hess = TRUE))
))

# Adaptive quadrature, for expectation propagation -----------------------------------------------
by_quadrature <- function(family, formula, link) {
  data <- load_data("pairs")
  fit <- if (family == "ordinal") {
    do.call(clmm, list(as.formula(formula), data = data, link = link, nAGQ = 25))
  } else glmer(as.formula(formula), data, family = binomial(link), nAGQ = 25)
  table <- coef(summary(fit))
  list(family = family, formula = formula, link = link, log_likelihood = as.numeric(logLik(fit)),
    estimates = unname(table[, 1]), std_errors = unname(table[, 2]), sd = sqrt(VarCorr(fit)$rater[1]))
}
save_json("quadrature", list(
  ordinal_logit = by_quadrature("ordinal", "y3 ~ source + x + (1|rater)", "logit"),
  ordinal_probit = by_quadrature("ordinal", "y5 ~ source + x + (1|rater)", "probit"),
  binomial_logit = by_quadrature("binomial", "good ~ source + x + (1|rater)", "logit"),
  binomial_probit = by_quadrature("binomial", "good ~ source + x + (1|rater)", "probit")
))
