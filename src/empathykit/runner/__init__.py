"""Paid, resumable work: generating, judging, annotating and auditing."""
