"""The HTTP interface: thin flask-smorest blueprints beside their marshmallow schemas."""
