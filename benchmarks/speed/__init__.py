"""Each part measures oddsift beside its yardstick, in one run, and returns a table."""
