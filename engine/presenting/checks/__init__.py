"""The checks' verdicts and plots."""
