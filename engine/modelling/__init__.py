"""From a spec to numbers: rows, terms, the menu of models, the answer's method and the checks. No result nodes."""
