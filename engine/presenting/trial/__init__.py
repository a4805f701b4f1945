"""The pages and values of a comparison of groups."""
