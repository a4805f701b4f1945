"""One reader for each format, which gets the cells out of the file."""
