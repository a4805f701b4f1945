"""Whether a fitted model suits its data. Most of it needs only `Observations`, and so serves any kind of model."""
