"""The Predictions page, for any kind of analysis that has fitted a model of counts."""
