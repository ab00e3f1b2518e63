"""Tests of whether an LLM judge favours LLM responses, or its own."""
