"""Choices between two replies: their table, the Bradley-Terry model, and agreement."""
