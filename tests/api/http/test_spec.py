import json
import re
from pathlib import Path

import openapi_spec_validator

COMMITTED = json.loads((Path(__file__).parents[3] / "openapi/openapi.json").read_text("utf-8"))


def test_the_committed_document_is_current(embedded):
    assert embedded.get("/openapi.json") == COMMITTED, "run `make openapi`"


def test_it_is_valid_openapi_3_1_with_named_operations():
    openapi_spec_validator.validate(COMMITTED, cls=openapi_spec_validator.OpenAPIV31SpecValidator)
    for path in COMMITTED["paths"].values():
        for method in path.keys() - {"parameters"}:
            assert path[method]["operationId"] and path[method]["summary"]


def test_the_docs_page_loads_only_files_from_this_server(embedded):
    links = re.findall(r'(?:src|href)="(?!data:)([^"]+)"', embedded.get("/docs").decode())
    assert len(links) == 3
    assert all(embedded.get(f"/{link}") for link in links)
