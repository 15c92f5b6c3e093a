"""Training on a city's own labels. Only `trial` needs torch."""
