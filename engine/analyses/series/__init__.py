"""One series of counts over time, with or without a change."""
