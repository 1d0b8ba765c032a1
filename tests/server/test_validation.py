"""Validation stops at the first few errors, in the body of every route."""

import importlib
import pkgutil

import pydantic
import pytest

import mathvote.server
from mathvote.server import schemas

MANY = 500


def request_models():
    """Every model in the server's package that is named as a request."""
    for module in pkgutil.walk_packages(mathvote.server.__path__, "mathvote.server."):
        for name, value in vars(importlib.import_module(module.name)).items():
            is_model = isinstance(value, type) and issubclass(value, pydantic.BaseModel)
            if is_model and name.endswith("Request") and value.__module__ == module.name:
                yield value


def faulty_values(schema, whole):
    """For each list and each object that the schema allows, a value with many faults there."""
    if "$ref" in schema:
        schema = whole["$defs"][schema["$ref"].rpartition("/")[2]]
    for option in schema.get("anyOf", []) + schema.get("oneOf", []):
        yield from faulty_values(option, whole)
    if schema.get("type") == "array":
        yield [[[]]] * MANY
        yield from ([each] for each in faulty_values(schema.get("items", {}), whole))
    if schema.get("type") == "object":
        yield {f"field {number}": [[]] for number in range(MANY)}
        for name, part in schema.get("properties", {}).items():
            yield from ({name: each} for each in faulty_values(part, whole))


@pytest.mark.parametrize("model", list(request_models()), ids=lambda model: model.__name__)
def test_many_faults_make_few_errors(model):
    schema = model.model_json_schema()
    for body in faulty_values(schema, schema):
        try:
            model.model_validate(body)
        except pydantic.ValidationError as error:
            places = [each["loc"] for each in error.errors()]
        else:
            places = []
        assert places[20:21] == []


def test_the_search_finds_the_requests():
    assert schemas.SolveRequest in request_models()
