"""The words for a missing value. In a text column they stay text: NA is also Namibia."""

MISSING_WORDS = frozenset(
    {"", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "?", "\\n", "<na>", "(blank)"}
    | {"na", "n/a", "n.a.", "n.a", "k.a.", "nan", "-nan", "nat", "nil", "none", "null", "(null)"}
    | {"missing", "unknown", "undefined", "not available"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv"}
)
