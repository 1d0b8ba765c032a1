"""Prints, as JSON, every name that users may rely on in the mathvote that this script imports."""

import dataclasses
import enum
import importlib
import inspect
import json
import pkgutil

import click
import prometheus_client

import mathvote
import mathvote.cli.entry
import mathvote_executor.cli


def signature(function):
    """How a call may be written. A new keyword is fine if it has a default."""
    parameters = inspect.signature(function).parameters.values()
    by_place = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return {
        "places": {name: place for place, name in enumerate(by_place)},
        "defaults": {p.name: simple(p.default) for p in named if p.default is not p.empty},
        "keywords": dict.fromkeys([p.name for p in named], True),
        "required": sorted(p.name for p in named if p.default is p.empty),
        **({"takes settings": True} if any(p.kind is p.VAR_KEYWORD for p in parameters) else {}),
        "coroutine": inspect.iscoroutinefunction(function),
    }


def simple(value):
    return value if isinstance(value, str | int | float | tuple | None) else "an object"


def public_object(value):
    if not inspect.isclass(value):
        return signature(value)
    if issubclass(value, enum.Enum):
        return {member.name: member.value for member in value}
    members = {}
    for owner in reversed(value.__mro__):
        if not owner.__module__.startswith("mathvote"):
            continue
        for name in vars(owner):
            if name in ("__init__", "__enter__", "__aenter__") or not name.startswith("_"):
                member = getattr(value, name)
                is_ours = inspect.isroutine(member) and member.__module__.startswith("mathvote")
                members[name] = signature(member) if is_ours else True
    fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    return members | dict.fromkeys([field.name for field in fields], True)


def command_line(command):
    found = {
        flag: {
            "takes a value": not getattr(option, "is_flag", False),
            **({"repeats": True} if option.multiple else {}),  # One that does not may learn to.
            "variable": option.envvar,
            "choices": dict.fromkeys(getattr(option.type, "choices", ()), True),
        }
        for option in command.params
        if isinstance(option, click.Option)
        for flag in (*option.opts, *option.secondary_opts)
    }
    found["required"] = [each.name for each in command.params if each.required]
    found["variables"] = command.context_settings.get("auto_envvar_prefix")
    return found | {n: command_line(c) for n, c in getattr(command, "commands", {}).items()}


def settings(kind):
    defaults = {name: simple(field.default) for name, field in kind.model_fields.items()}
    return defaults | {"prefix": kind.model_config["env_prefix"]}


# The server's settings and metrics are found by loading it, wherever a version keeps it.
for module in pkgutil.walk_packages(mathvote.__path__, "mathvote."):
    if module.name.endswith((".settings", ".metrics")):
        importlib.import_module(module.name)

metrics = prometheus_client.REGISTRY._names_to_collectors
names = {
    "python": {name: public_object(getattr(mathvote, name)) for name in mathvote.__all__},
    "mathvote": command_line(mathvote.cli.entry.mathvote),
    "mathvote-executor": command_line(mathvote_executor.cli.main),
    "settings": settings(mathvote.Settings),
    "serve settings": settings(*mathvote.Settings.__subclasses__()),
    "metrics": {
        name: dict.fromkeys(metric._labelnames, True)
        for name, metric in metrics.items()
        if name.startswith("mathvote")
    },
}
print(json.dumps(names))
