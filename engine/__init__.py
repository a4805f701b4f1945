"""Everything that Countwise computes. Nothing here imports Qt."""

VERSION = "0.2.0"
CITATION = f"The Countwise project. Countwise: analysis of count outcomes (version {VERSION}) [Computer software]."
