"""Blind, balanced lists for the participants."""
