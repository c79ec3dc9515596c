"""Labels from ticketing systems: one mechanism, and the senders as data in `presets`."""

from oddsift_api.services.webhooks.service import Webhooks

__all__ = ["Webhooks"]
