"""Fields and schemas that several resources use."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import marshmallow as ma
from marshmallow import fields, validate

MOST_ITEMS = 1000


def about(description: str | None = None, example: Any = None) -> dict[str, Any]:
    """Return a field's metadata for the OpenAPI document."""
    metadata = {"description": description, "examples": None if example is None else [example]}
    return {key: value for key, value in metadata.items() if value is not None}


def choice(options: Iterable[str], description: str | None = None, **kwargs: Any) -> fields.String:
    return fields.String(
        validate=validate.OneOf(list(options)), metadata=about(description), **kwargs
    )


def integer(least: int, most: int, description: str | None = None, **kwargs: Any) -> fields.Integer:
    """A JSON integer. In a query, where all is text, pass strict=False."""
    kwargs.setdefault("strict", True)
    return fields.Integer(
        validate=validate.Range(least, most), metadata=about(description), **kwargs
    )


def text(longest: int, description: str | None = None, example: str | None = None) -> fields.String:
    return fields.String(
        allow_none=True, validate=validate.Length(max=longest), metadata=about(description, example)
    )


class Number(fields.Float):
    """A JSON number, and not text that spells one."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> float:
        if isinstance(value, str):
            raise self.make_error("invalid")
        return super()._deserialize(value, *args, **kwargs)


class Flag(fields.Boolean):
    """JSON's true or false, and nothing that resembles them."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> bool:
        if not isinstance(value, bool):
            raise self.make_error("invalid")
        return value


class RowId(fields.Field[str]):
    def __init__(self, **kwargs: Any) -> None:
        description = "The id column's value as written, or else the row's position from 1."
        metadata = about(description, "17") | {"type": ["string", "integer"]}
        super().__init__(metadata=metadata, **kwargs)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        if type(value) not in (str, int):
            raise ma.ValidationError("Not a string or an integer.")
        return str(value)


class PageQuery(ma.Schema):
    limit = integer(1, MOST_ITEMS, strict=False, load_default=100)
    offset = integer(0, 2**31, strict=False, load_default=0)


@cache
def page_of(item: type[ma.Schema]) -> type[ma.Schema]:
    return ma.Schema.from_dict(
        {
            "items": fields.List(fields.Nested(item), required=True),
            "total": fields.Integer(required=True, metadata=about("Over all pages.", 1)),
        },
        name=f"{item.__name__}Page",
    )


class Row(ma.Schema):
    row_id = fields.String(required=True, metadata=about(example="17"))
    values = fields.Dict(
        required=True,
        metadata=about("Every column; a missing cell is null.", {"water_temp": 66.2, "hour": 3}),
    )
