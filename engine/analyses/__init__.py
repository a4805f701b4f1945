"""The registry, and a folder for each kind of analysis: a spec goes in, a Result comes out."""
