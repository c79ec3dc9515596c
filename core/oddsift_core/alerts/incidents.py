"""One alert for each incident, and one summary for a flood of them."""

from collections.abc import Iterable, Iterator
from typing import Literal

from oddsift_core.alerts.memory import Flood, Incident, Memory
from oddsift_core.alerts.signs import Rhythm, Sign, Verdicts
from oddsift_core.series.severity import CLEARLY_WORSE

Kind = Literal["anomaly", "silence", "flood"]
_MUCH_WORSE, _FAR_WORSE = 4.0, 10.0
_REMEMBERED = 200
_LONG = 10  # Odd rows.


class Incidents:
    """Changes the memory that it is given."""

    def __init__(self, memory: Memory, rhythm: Rhythm, verdicts: Verdicts) -> None:
        self._memory, self._rhythm, self._verdicts = memory, rhythm, verdicts

    def worth_telling(self, signs: Iterable[Sign]) -> Iterator[Sign]:
        """The signs come in the order of their arrival."""
        for sign in signs:
            if self._is_a_new_silence(sign) if sign.silence else self._is_news(sign):
                yield sign

    def kind_of(self, sign: Sign, position: int) -> Kind | None:
        """Return what alert it raises at this position, or None if a summary stands for it."""
        memory, span, place = self._memory, self._rhythm.flood_span, sign.place + sign.silence
        own: Kind = "silence" if sign.silence else "anomaly"
        if (flood := memory.flood) and abs(place - flood.last) <= span:
            is_much_worse = sign.fault.size > _MUCH_WORSE * flood.peak
            flood.last, flood.peak = place, max(flood.peak, sign.fault.size)
            return own if is_much_worse else None
        memory.recent = [*(each for each in memory.recent if abs(place - each) <= span), place]
        if len(memory.recent) <= self._rhythm.flood_after:
            memory.flood = None
            return own
        memory.flood, memory.recent = Flood(position, place, sign.fault.size), []
        return "flood"

    def forget_before(self, place: float) -> None:
        incidents = self._memory.incidents.items()
        self._memory.incidents = {
            subject: each for subject, each in incidents if each.last >= place
        }

    def _is_a_new_silence(self, sign: Sign) -> bool:
        told = self._memory.silences
        if any(abs(sign.place - each) <= self._rhythm.pause for each in told):
            return False
        self._memory.silences = [*told, sign.place][-_REMEMBERED:]
        return True

    def _is_news(self, sign: Sign) -> bool:
        fault, incident = sign.fault, self._memory.incidents.get(sign.fault.subject)
        if not incident or abs(sign.place - incident.last) > self._rhythm.calm:
            if not sign.is_odd:
                return False
            incident = Incident(
                began=sign.place, last=sign.place, peak=0.0, first_column=fault.column
            )
            self._memory.incidents[fault.subject] = incident
        incident.last, incident.length = sign.place, incident.length + sign.is_odd
        if not sign.is_odd:
            return False
        if incident.length >= _LONG:
            spells = self._memory.spells
            spells[incident.began] = sign.place
            if len(spells) > _REMEMBERED:
                del spells[min(spells)]
        verdict = self._verdicts.on_its_like(fault, incident.length)
        is_news = verdict is not False and (
            self._is_a_new_turn(incident, sign) if incident.is_told else verdict or sign.is_rare()
        )
        incident.is_told |= bool(is_news)
        if fault.size > incident.peak:
            incident.peak, incident.symptom = fault.size, fault.symptom
        if fault.is_gross and fault.column not in incident.columns:
            incident.columns.append(fault.column)
        return is_news

    def _is_a_new_turn(self, incident: Incident, sign: Sign) -> bool:
        """While it sets in, an incident gets worse and spreads. After that, either is news."""
        fault = sign.fault
        was_dismissed = self._verdicts.on_its_like(fault._replace(size=incident.peak)) is False
        if was_dismissed and fault.size > CLEARLY_WORSE * incident.peak:
            return True
        if abs(sign.place - incident.began) <= self._rhythm.calm / 2:
            return fault.size > _FAR_WORSE * incident.peak
        is_elsewhere = bool(incident.columns) or incident.first_column not in ("", fault.column)
        has_spread = fault.is_gross and fault.column not in incident.columns and is_elsewhere
        has_turned = fault.is_gross and fault.symptom != incident.symptom
        return (
            has_spread
            or fault.size > (CLEARLY_WORSE if has_turned else _MUCH_WORSE) * incident.peak
        )
