"""Missing values in words, tables and plots."""
