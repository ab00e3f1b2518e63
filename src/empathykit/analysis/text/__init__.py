"""Whether length, or other features that can be counted, account for a gap in ratings."""
