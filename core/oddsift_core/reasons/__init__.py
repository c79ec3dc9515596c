"""Why one row is odd, in the user's own columns and units."""
