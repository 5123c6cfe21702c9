"""What k-NN is made of: the search, and the means over what it finds."""
