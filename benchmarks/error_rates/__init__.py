"""False positives, coverage and power of the answer, on simulated studies run through the analyses' own code."""
