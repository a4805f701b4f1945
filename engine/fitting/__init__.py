"""Designs, samples, likelihoods, Newton's method and the search for the best fit."""
