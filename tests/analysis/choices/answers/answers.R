# Rscript answers.R BINARY.csv TIES.csv: the Bradley-Terry fits that the kit's must equal, as JSON.
suppressMessages({library(lme4); library(ordinal); library(jsonlite)})
files <- commandArgs(TRUE)

read <- function(file) {
  d <- read.csv(file)
  for (s in c("a", "b")) d[[s]] <- (d$first == s) - (d$second == s)
  d$y <- factor(d$choice, intersect(c("second", "tie", "first"), d$choice), ordered = TRUE)
  d
}
fixed <- function(estimates, covariance) {
  list(estimate = unname(estimates), std_error = unname(sqrt(diag(as.matrix(covariance)))))
}

# lme4 has no signed terms, so each gets a stand-in factor with as many levels, and then its own Z.
mixed <- function(d) {
  signed <- function(unit) {
    sides <- factor(c(paste(d[[unit]], d$first), paste(d[[unit]], d$second)))
    Matrix::sparseMatrix(as.integer(sides), rep(seq_len(nrow(d)), 2), x = rep(c(1, -1), each = nrow(d)))
  }
  Z <- list(response = signed("item"), taste = signed("rater"))
  for (name in names(Z)) d[[name]] <- factor(rep_len(seq_len(nrow(Z[[name]])), nrow(d)))
  parts <- glFormula(y ~ a + b + (1|response) + (1|taste) + (1|rater), d, binomial)
  parts$reTrms$Zt <- rbind(Z$response, Z$taste, Matrix::fac2sparse(d$rater))
  control <- glmerControl(tolPwrss = 1e-12)
  deviance <- do.call(mkGlmerDevfun, c(parts, list(control = control)))
  optimizeGlmer(deviance)
  deviance <- updateGlmerDevfun(deviance, parts$reTrms)
  optimum <- optimizeGlmer(deviance, "bobyqa", stage = 2)
  fit <- mkMerMod(environment(deviance), optimum, parts$reTrms, parts$fr)
  c(fixed(fixef(fit), vcov(fit)), list(sd = unname(getME(fit, "theta")), log_likelihood = c(logLik(fit))))
}
plain <- function(fit) c(fixed(coef(fit), vcov(fit)), log_likelihood = c(logLik(fit)))

binary <- read(files[1])
ties <- read(files[2])
answers <- list(
  plain = plain(glm(y ~ a + b, binomial, binary)),
  ties = plain(clm(y ~ a + b, data = ties)),
  no_position = plain(clm(y ~ a + b, data = ties, threshold = "symmetric2")),
  mixed = mixed(binary)
)
cat(toJSON(answers, digits = 7, auto_unbox = TRUE, pretty = TRUE), "\n")
