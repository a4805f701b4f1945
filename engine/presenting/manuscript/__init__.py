"""The pieces of Methods and Results that several kinds share."""
