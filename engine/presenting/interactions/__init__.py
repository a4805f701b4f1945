"""An interaction of two predictors: its plot, its tables, its sentences and its values."""
