"""What a watch remembers from one row to the next. These fields are part of the stored format.

A place is a reading's time in seconds, or any other row's number.
"""

import msgspec


class Incident(msgspec.Struct, kw_only=True):
    began: float
    last: float
    peak: float
    length: int = 0  # Its odd rows.
    first_column: str = ""
    symptom: str = ""  # At its peak.
    columns: list[str] = []  # Those that have been gross.
    is_told: bool = False


class Flood(msgspec.Struct):
    summary: int  # The position of its alert.
    last: float
    peak: float


class Memory(msgspec.Struct, kw_only=True):
    incidents: dict[str, Incident] = {}  # Those that may still go on, by their subject.
    recent: list[float] = []  # The places of the latest alerts.
    flood: Flood | None = None
    spells: dict[float, float] = {}  # Where the latest long incidents began, and their last places.
    silences: list[float] = []  # When the latest ones that were told began.
