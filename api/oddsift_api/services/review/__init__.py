"""What happens within a session: serving, labelling, claiming and reporting."""
