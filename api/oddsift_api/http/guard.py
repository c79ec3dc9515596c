"""Who may call what. It runs before every request."""

import ipaddress
import re
from functools import lru_cache

from flask import current_app, g, request

from oddsift_api.errors import ForbiddenError, UnauthorizedError
from oddsift_api.http.blueprint import services
from oddsift_api.services.admin.keys import ROLES
from oddsift_core.errors import InvalidInputError

_FOR_ACCESS = "Create a key with `oddsift keys create` to allow that."
_PROXY_HEADERS = [
    *("Forwarded", "Via", "X-Real-IP", "CF-Connecting-IP", "True-Client-IP"),
    *(f"X-Forwarded-{part}" for part in ("For", "Host", "Proto", "Server", "Prefix")),
]


@lru_cache(64)
def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def guard() -> None:
    view = current_app.view_functions.get(request.endpoint or "")
    if view is None or (access := getattr(view, "access", "admin")) == "public":
        return
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    key, keys_exist = services().keys.identify(secret.strip() if scheme.lower() == "bearer" else "")
    if key:
        g.key_name, g.role = key.name, key.role
        require_role(access)
    elif keys_exist or not current_app.config["KEYLESS_ON_LOOPBACK"]:
        fault = "This API key is unknown or revoked." if secret else "An API key is needed."
        raise UnauthorizedError(f"{fault} Send one as `Authorization: Bearer KEY`.")
    else:
        _require_local_caller()
    if request.query_string and not getattr(view, "takes_query", True) and request.args:
        raise InvalidInputError(f"{next(iter(request.args))}: Unknown field. This takes no query.")


def require_role(role: str) -> None:
    """A server without keys lets its local caller do everything."""
    if ROLES.index(g.get("role", "admin")) < ROLES.index(role):
        raise ForbiddenError(
            f"This needs a key with the {role} role, and {g.key_name!r} has {g.role}."
        )


def _require_local_caller() -> None:
    """Without a key, keep out proxies, and the web pages that the user's browser has open."""
    environ = request.environ
    host = environ.get("HTTP_HOST", "")
    name = re.sub(r":\d*$", "", host).strip("[]").lower()
    if not (is_loopback(environ.get("REMOTE_ADDR")) and is_loopback(name)):
        raise ForbiddenError(
            f"Without an API key this server answers only as localhost, not as {host!r}. "
            + _FOR_ACCESS
        )
    if proxied := next((name for name in _PROXY_HEADERS if name in request.headers), None):
        raise ForbiddenError(
            "Without an API key this server refuses requests that come through a proxy, as the "
            f"{proxied} header shows. {_FOR_ACCESS}"
        )
    same_origin = environ.get("HTTP_ORIGIN", f"http://{host}") == f"http://{host}"
    if not same_origin or environ.get("HTTP_SEC_FETCH_SITE") in ("cross-site", "same-site"):
        raise ForbiddenError(
            f"Without an API key this server refuses requests from other sites. {_FOR_ACCESS}"
        )
