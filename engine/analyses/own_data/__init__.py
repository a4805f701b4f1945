"""False positives on data like the analyst's own."""
