"""Array tools that know nothing of tables or anomalies."""
