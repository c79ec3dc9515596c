"""Conditions on rows, as several resources take them."""

from typing import Any, get_args

import marshmallow as ma
import msgspec
from marshmallow import fields, validate

from oddsift_api.http.fields import about, choice
from oddsift_core.tables.where import Clause, Operator

_MOST_CLAUSES = 50


class Condition(ma.Schema):
    column = fields.String(required=True, metadata=about(example="vendor"))
    op = choice(
        get_args(Operator), "`contains` ignores case. `ne` holds for an empty cell.", required=True
    )
    value = fields.Raw(
        required=True,
        allow_none=True,
        metadata=about("A list for `in`. Null is an empty cell.", "Acme")
        | {"type": ["number", "string", "boolean", "array"], "items": {}},
    )

    @ma.post_load
    def as_clause(self, given: dict[str, Any], **_: Any) -> Clause:
        return Clause(**given)


def conditions(description: str, *, least: int = 1, **options: Any) -> fields.List[Any]:
    length = validate.Length(least, _MOST_CLAUSES)
    return fields.List(
        fields.Nested(Condition), validate=length, metadata=about(description), **options
    )


class _JsonConditions(fields.String):
    _FIELD = conditions("", least=0)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            given = msgspec.json.decode(super()._deserialize(value, *args, **kwargs))
        except (msgspec.DecodeError, RecursionError) as error:
            raise ma.ValidationError(f"Not JSON: {error}.") from error
        return self._FIELD.deserialize([given] if isinstance(given, dict) else given)


class WhereQuery(ma.Schema):
    where = _JsonConditions(
        load_default=tuple,
        metadata=about(
            "Only rows that meet all these conditions: a JSON list of `{column, op, value}`.",
            '[{"column": "amount", "op": "ge", "value": 500}]',
        ),
    )


class Described(ma.Schema):
    rule = fields.String(required=True, metadata=about(example="water_temp above 62"))
    where = conditions(
        "The rule for a filter or a mute, if it can be one.", required=True, allow_none=True
    )
    share_of_rows = fields.Float(
        required=True, metadata=about("That meet the rule, estimated from a sample.", 0.02)
    )
