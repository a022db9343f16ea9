"""The SDK against the server's OpenAPI description, in both directions.

Every public method is called with every option, and the request that it makes is matched to a route. So a
new route needs a new method and no change here.
"""

import inspect
import json
import re
import types
import typing
from collections import abc, defaultdict
from copy import deepcopy
from datetime import datetime
from typing import Any, Literal, get_args, get_origin, get_type_hints

import httpx
import pytest
from pydantic import BaseModel

from peakmatch_client import Client
from peakmatch_client.connection import Problem
from peakmatch_client.paging import Listing, Page

# These only combine other methods, or make no request.
NOT_ROUTES = {"audit", "check", "close", "upload_many", "wait"}
SCALARS = {str: "string", datetime: "string", int: "integer", float: "number", bool: "boolean"}


class SentError(Exception):
    """Carries a method's first request out of it."""


def stop(request):
    raise SentError(request)


@pytest.fixture(scope="module")
def description(sdk_server):
    return sdk_server.http.get("/openapi.json").json()


def alternatives(kind):
    is_union = get_origin(kind) in (typing.Union, types.UnionType)
    return [one for one in (get_args(kind) if is_union else [kind]) if one is not type(None)]


def sample(kind):
    options = alternatives(kind)
    kind, origin = options[0], get_origin(options[0])
    if bytes in options:
        return b"chr1\t1\t2\n"
    if origin is Literal:
        return get_args(kind)[0]
    if origin in (abc.Mapping, dict):
        return {"x": "x"}
    if origin in (abc.Sequence, abc.Iterable, list):
        return [sample(get_args(kind)[0])]
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return kind.model_construct()
    return {int: 1, float: 1.0, bool: True}.get(kind, "x")


def arguments(method):
    """Each argument's type, with `**options` spelt out."""
    hints = get_type_hints(method)
    found = {}
    for name, parameter in list(inspect.signature(method).parameters.items())[1:]:
        is_options = parameter.kind is parameter.VAR_KEYWORD
        found |= get_type_hints(get_args(hints[name])[0]) if is_options else {name: hints[name]}
    return found


def first_request(name):
    given = {argument: sample(kind) for argument, kind in arguments(getattr(Client, name)).items()}
    with Client("http://peakmatch.invalid", transport=httpx.MockTransport(stop)) as client:
        with pytest.raises(SentError) as sent:
            getattr(client, name)(**given)
        return sent.value.args[0]


def python_shape(kind):
    """A type, in the form that `schema_shape` gives a schema."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return {"any of": sorted(map(python_shape, inner), key=repr)}
    if origin is Listing:
        return python_shape(Page[inner[0]])
    if origin is Literal:
        return {"one of": sorted(inner)}
    if origin in (list, dict):
        return {origin.__name__: python_shape(inner[-1])}
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        kind.model_rebuild()
        return {name: python_shape(field.annotation) for name, field in sorted(kind.model_fields.items())}
    return {Any: "any", type(None): "null", **SCALARS}[kind]


def schema_shape(schema, description):
    schema = resolved(schema, description)
    if "anyOf" in schema:
        return {"any of": sorted((schema_shape(one, description) for one in schema["anyOf"]), key=repr)}
    if "enum" in schema or "const" in schema:
        return {"one of": sorted(schema.get("enum", [schema.get("const")]))}
    if "properties" in schema:
        return {name: schema_shape(one, description) for name, one in sorted(schema["properties"].items())}
    if schema.get("type") == "array":
        return {"list": schema_shape(schema["items"], description)}
    if schema.get("type") == "object":
        values = schema.get("additionalProperties", True)
        return {"dict": "any" if values is True else schema_shape(values, description)}
    return schema.get("type", "any")


def resolved(schema, description):
    return description["components"]["schemas"][schema["$ref"].split("/")[-1]] if "$ref" in schema else schema


def choices(schema, description):
    parts = [resolved(one, description) for one in schema.get("anyOf", [schema])]
    return {value for part in parts for value in part.get("enum", [])}


def differences(method, request, operation, description):
    """What the SDK has, beside what the description has, wherever the two differ."""
    query = {one["name"]: one["schema"] for one in operation.get("parameters", []) if one["in"] == "query"}
    pairs = {"parameters": (set(request.url.params), set(query))}
    for name, kind in arguments(method).items():
        if name in query:
            ours = {
                value for one in alternatives(kind) if get_origin(one) is Literal for value in get_args(one)
            }
            pairs[f"choices of {name}"] = ours, choices(query[name], description)
    bodies = operation.get("requestBody", {}).get("content", {})
    sent = request.headers.get("content-type", "").partition(";")[0]
    pairs["body"] = sent, sent if sent in bodies else next(iter(bodies), "")
    if sent == "application/json" and sent in bodies:
        fields = resolved(bodies[sent]["schema"], description)["properties"]
        pairs["body fields"] = set(json.loads(request.read())), set(fields)
    success = next(one for status, one in operation["responses"].items() if status.startswith("2"))
    returned = get_type_hints(method)["return"]
    if schema := success.get("content", {}).get("application/json", {}).get("schema"):
        pairs["answer"] = python_shape(returned), schema_shape(schema, description)
    else:
        pairs["has an answer"] = returned is not type(None), "content" in success
    return {what: pair for what, pair in pairs.items() if pair[0] != pair[1]}


def drift(description):
    operations = {
        (verb.upper(), path): operation
        for path, verbs in description["paths"].items()
        for verb, operation in verbs.items()
    }
    found, covered = defaultdict(dict), set()
    for name, method in inspect.getmembers(Client, inspect.isfunction):
        if name.startswith("_") or name in NOT_ROUTES:
            continue
        request = first_request(name)
        sent = request.method, request.url.path
        route = next((one for one in operations if (one[0], re.sub(r"{.*?}", "x", one[1])) == sent), None)
        if route is None:
            found["methods without a route"][name] = sent
        elif wrong := differences(method, request, operations[route], description):
            found[name] = wrong
        covered.add(route)
    if missing := operations.keys() - covered:
        found["routes without a method"] = sorted(missing)
    if python_shape(Problem) != schema_shape({"$ref": "Problem"}, description):
        found["Problem"] = "its fields differ"
    return dict(found)


def test_the_sdk_is_the_described_api(description):
    assert drift(description) == {}


def search_parameters(description):
    return description["paths"]["/v1/search"]["post"]["parameters"]


def fields(description, name):
    return description["components"]["schemas"][name]["properties"]


CHANGES = {
    "new route": lambda d: d["paths"].update({"/v1/new": d["paths"]["/v1/models"]}),
    "lost route": lambda d: d["paths"].pop("/v1/models"),
    "new parameter": lambda d: search_parameters(d).append({"name": "new", "in": "query", "schema": {}}),
    "lost parameter": lambda d: search_parameters(d).pop(),
    "new choice": lambda d: [one["schema"].get("enum", []).append("new") for one in search_parameters(d)],
    "new field": lambda d: fields(d, "RankedLabel").update(new={"type": "string"}),
    "lost field": lambda d: fields(d, "Neighbor").pop("jaccard"),
    "changed type": lambda d: fields(d, "Neighbor").update(score={"type": "string"}),
    "new body field": lambda d: fields(d, "NewCollection").update(new={"type": "string"}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_drift_is_noticed(description, change):
    changed = deepcopy(description)
    CHANGES[change](changed)
    assert drift(changed) != drift(description)
