"""What a column's name suggests."""

import re

_SUGGESTIONS = {
    "code": r"^(id|uuid) |\b(id|uuid|guid|key|no|nr|code|ref|sku|zip|zipcode|postcode|iban|#)$"
    r"|\w (number|num)$|^(userid|rowid|invoice|order|ticket|account|reference|phone|serial)$",
    "label": r"\b(code|id|phone|telephone|mobile|tel|fax|ip)$",
    "counter": r"^(index|idx|row|line|n|seq|sequence|column 1|unnamed 0|index level 0)$",
    "time": r"\b(time|timestamp|ts|date|datetime|epoch|day|at|on|when|created|issued)\b",
    "clock": r"^(t|time|timestamp|elapsed|seconds)\b",
    "quarter": r"^(quarter|qtr|q)$",
    "month": r"^(month|mon|mo)$",
    "day": r"^(day|day of month)$",
    "hour": r"^(hour|hr)$",
    "minute": r"^minute$",
    "second": r"^second$",
    "prose": r"\b(notes?|comments?|description|memo|remarks?|message|text|summary|title)$",
    "owner": r"\b(vendor|supplier|merchant|customer|account|user|machine|device|sensor|host|"
    r"server|unit|meter|site|store|station|pump|asset|series|metric)\b",
}


def suggests(name: str, kind: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^\w#]+|_", " ", name).lower().split()
    return bool(re.search(_SUGGESTIONS[kind], " ".join(words)))
