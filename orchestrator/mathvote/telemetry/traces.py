"""OpenTelemetry spans. Unless `configured` finds the standard variables, all of it does nothing.

No question, reply or error message goes into a span.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mathvote.domain.errors import BadInput

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider

Attributes = dict[str, str | float | list[str]]

_provider: "TracerProvider | None" = None


@contextmanager
def configured() -> Iterator[None]:
    """Exports spans by OTLP while the block runs, if the variables name where to."""
    global _provider
    exporter = os.environ.get("OTEL_TRACES_EXPORTER", "")
    is_wanted = exporter == "otlp" or (not exporter and _variable("ENDPOINT"))
    if exporter not in ("", "otlp", "none"):
        raise BadInput(f"OTEL_TRACES_EXPORTER is {exporter!r}, and must be otlp or none")
    if is_wanted and os.environ.get("OTEL_SDK_DISABLED", "").lower() != "true":
        try:
            _provider = _exporting_provider()
        except ImportError:
            raise BadInput("traces need OpenTelemetry: pip install 'mathvote[tracing]'") from None
    try:
        yield
    finally:
        if _provider:
            _provider.shutdown()
        _provider = None


def is_on() -> bool:
    return _provider is not None


@contextmanager
def span(
    name: str,
    attributes: Attributes | None = None,
    caller: Mapping[str, str] | None = None,
    *,
    is_internal: bool = False,
) -> Iterator[Attributes]:
    """Yields the span's attributes, to add to.

    With the `caller`'s headers, the span serves that call. Otherwise it makes a call to another
    process, unless it `is_internal`.
    """
    attributes = attributes or {}
    if _provider is None:
        yield attributes
        return
    from opentelemetry import propagate, trace

    outgoing = trace.SpanKind.INTERNAL if is_internal else trace.SpanKind.CLIENT
    with _provider.get_tracer("mathvote").start_as_current_span(
        name,
        None if caller is None else propagate.extract(caller),
        outgoing if caller is None else trace.SpanKind.SERVER,
        attributes,  # A sampler sees only those that are there at the start.
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield attributes
        except Exception as error:
            current.set_status(trace.StatusCode.ERROR)
            attributes["error.type"] = getattr(error, "reason", type(error).__name__)
            raise
        finally:
            current.set_attributes(attributes)


def headers() -> dict[str, str]:
    """The headers that tell the next service which span calls it, without a caller's baggage."""
    found: dict[str, str] = {}
    if _provider:
        from opentelemetry import propagate

        propagate.inject(found)
    return {name: value for name, value in found.items() if name != "baggage"}


def _variable(name: str) -> str | None:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.environ.get(
        f"OTEL_EXPORTER_OTLP_{name}"
    )


def _exporting_provider() -> "TracerProvider":
    from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create()
    if str(resource.attributes["service.name"]).startswith("unknown_service"):
        resource = resource.merge(Resource({"service.name": "mathvote-orchestrator"}))
    provider = TracerProvider(resource=resource)
    is_grpc = _variable("PROTOCOL") == "grpc"
    exporter = over_grpc.OTLPSpanExporter() if is_grpc else over_http.OTLPSpanExporter()
    provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider
