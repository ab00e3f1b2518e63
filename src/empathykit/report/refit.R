# Refits the report's main models in R, and compares the answers with the report's.
#
#   Rscript refit.R                  the main and linear models of the people and of each judge
#   Rscript refit.R linear           only the named models: main, linear or interaction
#
# Needs the packages ordinal and lme4. On 10,000 ratings, clmm takes about a minute for a main
# model, and far longer for an interaction. Exits with 1 if a coefficient differs by more than a
# twentieth of its standard error, or a standard error by more than 5%.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
folder <- if (length(script)) dirname(gsub("~+~", " ", script[1], fixed = TRUE)) else "."
wanted <- commandArgs(trailingOnly = TRUE)
if (!length(wanted)) wanted <- c("main", "linear")
if (!all(wanted %in% c("main", "linear", "interaction"))) {
  stop("Choose from: main, linear, interaction.", call. = FALSE)
}

read <- function(name) {
  table <- read.csv(file.path(folder, name), colClasses = "character", na.strings = "",
                    encoding = "UTF-8")
  # An apostrophe keeps a spreadsheet from taking such a name for a formula.
  table[] <- lapply(table, function(cells) sub("^'(?=\\s*[-=+@])", "", cells, perl = TRUE))
  table
}
ratings <- read("ratings.csv")
ratings <- ratings[ratings$excluded == "False", ]
ratings$rating <- as.numeric(ratings$rating)
people <- ratings[ratings$rater_kind == "human", ]
if (!file.exists(file.path(folder, "tables/coefficients.csv"))) {
  stop("The report has no model to refit.", call. = FALSE)
}
reported <- read("tables/coefficients.csv")
reported <- reported[reported$model %in% wanted & reported$converged == "True", ]
models <- read("tables/models.csv")
at <- match(paste(reported$judge, reported$model), paste(models$judge, models$model))
reported[c("family", "n")] <- models[at, c("family", "n")]

rated_by_both <- function(rows, other) merge(rows, unique(other[c("item", "source")]))

rows_of <- function(model) {
  judge <- model$judge[1]
  rows <- if (is.na(judge)) people else ratings[ratings$rater == judge, ]
  if (model$model[1] == "interaction") {
    rows <- rbind(cbind(rated_by_both(people, rows), evaluator = "people", person = 1),
                  cbind(rated_by_both(rows, people), evaluator = "judge", person = 0))
    # Self-favoring is tested with the better end of the scale on top.
    if ("False" %in% ratings$higher_is_better) rows$rating <- -rows$rating
    rows$evaluator <- factor(rows$evaluator, c("people", "judge"))
  }
  # The report leaves out a source that cannot be told from its only rater.
  baseline <- model$baseline[1]
  rows <- rows[rows$source == baseline | paste0("source", rows$source) %in% model$term, ]
  rows$source <- relevel(factor(rows$source), baseline)
  if (grepl("* condition", model$formula[1], fixed = TRUE)) {
    rows$condition[is.na(rows$condition)] <- "(none)"
    # It compares sources under the conditions that all of them had.
    had <- tapply(rows$source, rows$condition, function(sources) length(unique(sources)))
    rows <- rows[had[rows$condition] == nlevels(rows$source), ]
    rows$condition <- factor(rows$condition, sort(unique(rows$condition), method = "radix"))
  }
  rows
}

refit <- function(model) {
  if (isTRUE(model[["method"]][1] == "ep")) return("R has no expectation propagation.")
  formula <- as.formula(model$formula[1])
  rows <- rows_of(model)
  if (nrow(rows) != as.integer(model$n[1]) || !all(all.vars(formula) %in% names(rows))) {
    return("the report chose or coded these ratings by their conditions.")
  }
  mixed <- grepl("|", model$formula[1], fixed = TRUE)
  groups <- intersect(c("rater", "item", "emotion"), all.vars(formula))
  rows$source_kind <- factor(rows$source_kind)
  rows[groups] <- lapply(rows[groups], factor)
  if (model$family[1] == "gaussian") {
    return(if (mixed) lme4::lmer(formula, rows) else lm(formula, rows))
  }
  if (model$family[1] == "binomial") {
    rows$rating <- rows$rating == max(rows$rating)
    return(if (mixed) lme4::glmer(formula, rows, binomial) else glm(formula, binomial, rows))
  }
  if (any(sapply(rows[groups], nlevels) < 3)) return("clmm needs three levels of each grouping.")
  rows$rating <- factor(rows$rating, ordered = TRUE)
  if (mixed) ordinal::clmm(formula, data = rows) else ordinal::clm(formula, data = rows)
}

compare <- function(model) {
  cat(sprintf("\n%s: %s model\n%s\n", ifelse(is.na(model$judge[1]), "People", model$judge[1]),
              model$model[1], model$formula[1]))
  fit <- if (anyNA(model$estimate)) "a coefficient has no finite estimate." else refit(model)
  if (is.character(fit)) {
    cat("Skipped:", fit, "\n")
    return("skipped")
  }
  found <- suppressWarnings(coef(summary(fit)))
  at <- match(enc2native(model$term), rownames(found))
  both <- data.frame(term = model$term,
                     report = as.numeric(model$estimate), r = found[at, 1],
                     report_se = as.numeric(model$std_error), r_se = found[at, 2])
  print(both, digits = 4, row.names = FALSE)
  # clmm can have no standard errors when a variance is zero. Then the estimates alone count.
  close <- abs(both$r - both$report) < both$report_se / 20 &
    (is.na(both$r_se) | abs(both$r_se / both$report_se - 1) < 0.05)
  if (isTRUE(all(close))) "agrees" else "differs"
}

if (!nrow(reported)) stop("The report has no such model.", call. = FALSE)
verdicts <- sapply(split(reported, paste(reported$judge, reported$model)), compare)
count <- function(verdict) sum(verdicts == verdict)
cat(sprintf("\nR agrees with %d of %d models, differs on %d, and skipped %d.\n",
            count("agrees"), length(verdicts), count("differs"), count("skipped")))
if (count("differs") && !interactive()) quit(status = 1)
