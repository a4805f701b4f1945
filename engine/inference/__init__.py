"""From a fit to estimates and tests."""
