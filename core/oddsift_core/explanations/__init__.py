"""Why a row is odd and what a session has learned, in the user's own columns and units."""
