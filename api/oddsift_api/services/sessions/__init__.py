"""Creating sessions, and keeping a worker's copy of one up to date."""
