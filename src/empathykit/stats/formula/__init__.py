"""From a formula and a data frame to a model's outcome, matrices and random terms."""
