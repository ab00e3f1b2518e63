"""The frozen plan, and how the study has departed from it."""
