"""Ratings by LLM judges."""
