"""A survey on the map and on paper."""
