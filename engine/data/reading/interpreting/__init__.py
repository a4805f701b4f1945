"""What the cells mean, whatever their format: the header, the rows that are data, and the type of each column."""
