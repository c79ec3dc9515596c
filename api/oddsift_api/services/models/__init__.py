"""Building models, and sharing them between sessions."""
