"""Words, tables, plots, manuscript pieces and R syntax that several kinds of analysis share."""
