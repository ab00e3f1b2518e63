"""Withdrawing a participant, and releasing data that identifies nobody."""
