"""From sightings to places on the map."""
