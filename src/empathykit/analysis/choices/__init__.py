"""Choices between two replies: the Bradley-Terry mixed model, and what follows from it."""
