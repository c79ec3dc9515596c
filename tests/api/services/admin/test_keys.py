from tests.support.commands import run
from tests.support.tables import cloud


def test_keys_have_roles_name_their_reviewer_and_stop_when_revoked(api, settings):
    session = api.start(cloud())
    keys = {
        role: run("keys", "create", f"{role}er", "--role", role, settings=settings).stdout.strip()
        for role in ("read", "review", "admin")
    }
    api.call("GET", session).refused(401)

    def statuses(role):
        api.key = keys[role]
        calls = [
            api.call("GET", f"{session}/next"),
            api.post(f"{session}/labels", {"row_id": len(role), "label": "skip"}),
            api.post(f"{session}/webhooks", {"preset": "jira"}),
        ]
        return [reply.status for reply in calls]

    assert list(map(statuses, keys)) == [[200, 403, 403], [200, 201, 403], [200, 201, 201]]
    assert api.get(f"{session}/labels")["items"][0]["reviewer"] == "reviewer"
    assert "exists" in run("keys", "create", "reader", settings=settings, status=1).output

    for role in keys:
        run("keys", "revoke", f"{role}er", settings=settings)
        assert statuses(role) == [401] * 3
    api.key = None
    api.call("GET", session).refused(401)
    listing = run("keys", "list", settings=settings).output
    assert listing.count("revoked") == 3
    assert not any(key in listing for key in keys.values())
    assert "No key" in run("keys", "revoke", "reader", settings=settings, status=1).output


def test_every_route_says_who_may_call_it(embedded):
    public = set()
    for rule in embedded.app.url_map.iter_rules():
        if embedded.app.view_functions[rule.endpoint].access == "public":
            public.add(rule.rule)
    assert {rule for rule in public if rule.startswith("/v1")} == {"/v1/webhooks/<webhook_id>"}
