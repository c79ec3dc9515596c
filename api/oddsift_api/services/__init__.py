"""Use cases: load, call the core, commit. This is the one place that wires them together."""

from oddsift_api.services.builds import Builds
from oddsift_api.services.cache import Cache
from oddsift_api.services.claims import Claims
from oddsift_api.services.datasets import Datasets
from oddsift_api.services.history import History
from oddsift_api.services.insights import Insights
from oddsift_api.services.janitor import Janitor
from oddsift_api.services.keys import Keys
from oddsift_api.services.labelling import Labelling
from oddsift_api.services.live_session import LiveSessions
from oddsift_api.services.models import Models
from oddsift_api.services.records import Records
from oddsift_api.services.results import Results
from oddsift_api.services.sessions import Sessions
from oddsift_api.services.webhooks import Webhooks
from oddsift_api.settings import Settings
from oddsift_api.store import open_store
from oddsift_api.store.queue import BuildQueue


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = open_store(settings)
        self.cache = Cache(settings.cache_bytes)
        self.records = Records(self.store)
        self.keys = Keys(self.records, settings.api_key)
        self.datasets = Datasets(self.records, self.cache, settings.limits)
        self.builds = Builds(self.records, self.datasets)
        self.queue = BuildQueue(self.store, lambda model_id: self.sessions.build(model_id))
        self.models = Models(self.records, self.cache, self.queue)
        self.sessions: Sessions = Sessions(
            self.records, self.datasets, self.models, self.builds, settings.build_wait_seconds
        )
        self.live = LiveSessions(
            self.records, self.cache, self.datasets, self.models, settings.build_wait_seconds
        )
        self.history = History(self.live)
        self.labelling = Labelling(self.live)
        self.claims = Claims(self.live)
        self.insights = Insights(self.live)
        self.results = Results(self.live)
        self.webhooks = Webhooks(self.records, self.live)
        self.janitor = Janitor(self.store, self.records, self.queue, self.models, self.sessions)
