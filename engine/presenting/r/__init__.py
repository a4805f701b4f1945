"""The pieces of the R script that several kinds share."""
