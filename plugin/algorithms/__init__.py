"""Each step as a Processing algorithm. The dock runs these, and has no logic of its own."""
