"""Classifiers that learn the labels."""
