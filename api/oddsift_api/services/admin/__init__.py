"""Looking after a deployment: keys, backups and recovery."""
