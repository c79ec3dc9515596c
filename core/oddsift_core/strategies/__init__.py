"""Learning from labels, one algorithm a file."""

from collections.abc import Mapping

from oddsift_core.errors import InvalidInputError
from oddsift_core.strategies.adaptive import Adaptive
from oddsift_core.strategies.base import Strategy
from oddsift_core.strategies.ojrank import OjRank
from oddsift_core.strategies.omd import Omd
from oddsift_core.strategies.omd_clustering import OmdClustering
from oddsift_core.strategies.unsupervised import Unsupervised

STRATEGIES: dict[str, type[Strategy]] = {
    "adaptive": Adaptive,
    "omd-clustering": OmdClustering,
    "omd": Omd,
    "ojrank": OjRank,
    "unsupervised": Unsupervised,
}
DEFAULT_STRATEGY = "adaptive"


def complete_options(strategy: str, given: Mapping[str, float]) -> dict[str, float]:
    """Check a strategy's options and fill in the defaults."""
    known = STRATEGIES[strategy].OPTIONS
    options = {name: option.default for name, option in known.items()}
    for name, value in given.items():
        if name not in known:
            takes = ", ".join(known) or "none"
            raise InvalidInputError(f"{strategy} has no option {name}. Its options: {takes}.")
        option = known[name]
        options[name] = type(option.default)(value)
        if options[name] != value or not option.minimum <= value <= option.maximum:
            kind = "an integer" if isinstance(option.default, int) else "a number"
            raise InvalidInputError(
                f"{name} must be {kind} from {option.minimum} to {option.maximum}, not {value}."
            )
    if options.get("min_clusters", 0) > options.get("max_clusters", 0):
        raise InvalidInputError(
            f"min_clusters ({options['min_clusters']}) must not exceed "
            f"max_clusters ({options['max_clusters']})."
        )
    return options
