"""Totals of several dimensions, their reliability, and guesses at the author."""
