"""Missing values: what is missing, multiple imputation, and what if those who left did worse."""
