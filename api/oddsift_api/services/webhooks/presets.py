"""How each sender signs, and where its events hold what. Paths are JMESPath expressions."""

from dataclasses import dataclass
from typing import Literal

PATHS = {
    "verdict": "The word for the verdict.",
    "reference": "Text, or a part of the event, that holds the row's reference.",
    "decided_at": "When the verdict was given: ISO 8601, or Unix seconds or milliseconds.",
    "reviewer": "Who gave it.",
    "ticket": "The ticket's number or address.",
    "note": "A note to keep with the label.",
    "withdrawn": "The word for a verdict that this event removes.",
    "remaining": "The words that the ticket still has after that.",
}


@dataclass(frozen=True, kw_only=True)
class Preset:
    header: str  # Holds the signature, or several.
    prefix: str = ""
    encoding: Literal["hex", "base64", "secret"]  # "secret": the header holds the secret itself.
    signed: tuple[str, ...] = ()  # Headers that are signed before the body,
    joined_by: str = ""  # each followed by this.
    secret_prefix: str | None = None  # Where the key is the base64 that follows it.
    fresh_header: str | None = None  # Holds Unix seconds that must be recent.
    id_header: str
    paths: dict[str, str]


def _own_payload(root: str = "") -> dict[str, str]:
    """Where the user writes the payload, it uses our names."""
    return {name: root + name for name in PATHS.keys() - {"remaining"}}


PRESETS = {
    "github": Preset(
        header="X-Hub-Signature-256",
        prefix="sha256=",
        encoding="hex",
        id_header="X-GitHub-Delivery",
        paths={
            "verdict": "action == 'labeled' && label.name",
            "withdrawn": "action == 'unlabeled' && label.name",
            "remaining": "issue.labels[].name",
            "reference": "[issue.title, issue.body]",
            "decided_at": "issue.updated_at",
            "reviewer": "sender.login",
            "ticket": "issue.html_url",
        },
    ),
    "jira": Preset(
        header="X-Hub-Signature",
        prefix="sha256=",
        encoding="hex",
        id_header="X-Atlassian-Webhook-Identifier",
        paths={
            # Every event repeats the resolution. It counts when it is set, when the reference is
            # added, and in a payload that is the issue alone, as an automation rule sends it.
            "verdict": "(!webhookEvent && !changelog || webhookEvent == 'jira:issue_created' || "
            "changelog.items[?field == 'resolution' || (contains(toString || '', 'oddsift-') && "
            "!contains(fromString || '', 'oddsift-'))]) && issue.fields.resolution.name",
            "withdrawn": "changelog.items[?field == 'resolution' && !toString].fromString",
            # Any field may hold it, but not those that quote other tickets.
            "reference": "merge(issue.fields, "
            "{comment: '', issuelinks: '', parent: '', subtasks: ''})",
            "decided_at": "timestamp || issue.fields.updated",
            "reviewer": "user.displayName",
            "ticket": "issue.key",
        },
    ),
    "zendesk": Preset(
        header="X-Zendesk-Webhook-Signature",
        encoding="base64",
        signed=("X-Zendesk-Webhook-Signature-Timestamp",),
        id_header="X-Zendesk-Webhook-Invocation-Id",
        paths=_own_payload(),
    ),
    "pagerduty": Preset(
        header="X-PagerDuty-Signature",
        prefix="v1=",
        encoding="hex",
        id_header="X-Webhook-Id",
        paths={
            "verdict": "event.data.changed_custom_fields[?starts_with(name, 'oddsift_')] && "
            "event.data.custom_fields[?name == 'oddsift_verdict'].value",
            "withdrawn": "event.data.changed_custom_fields[?name == 'oddsift_verdict'].value",
            "reference": "event.data.custom_fields[?name == 'oddsift_reference'].value",
            "decided_at": "event.occurred_at",
            "reviewer": "event.agent.summary",
            "ticket": "event.data.incident.html_url",
        },
    ),
    "standard": Preset(
        header="webhook-signature",
        prefix="v1,",
        encoding="base64",
        signed=("webhook-id", "webhook-timestamp"),
        joined_by=".",
        secret_prefix="whsec_",
        fresh_header="webhook-timestamp",
        id_header="webhook-id",
        paths=_own_payload("data.") | {"decided_at": "data.decided_at || timestamp"},
    ),
    "bearer": Preset(
        header="Authorization",
        prefix="Bearer ",
        encoding="secret",
        id_header="Idempotency-Key",
        paths=_own_payload()
        | {  # ServiceNow's own field names work too.
            "verdict": "verdict || close_code",
            "reference": "reference || correlation_id",
            "decided_at": "decided_at || sys_updated_on",
            "reviewer": "reviewer || sys_updated_by",
            "ticket": "ticket || number",
        },
    ),
}
