"""The report on choices between two replies."""
