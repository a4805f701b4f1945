"""What a table of totals shows besides the usual answer."""
