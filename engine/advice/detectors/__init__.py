"""The detectors, by subject. Each takes an Inspection and yields Questions; `engine.advice.asking` lists them."""
