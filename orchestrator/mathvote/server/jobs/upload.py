"""Reads an upload's multipart form as it arrives, and holds only a piece of it at a time."""

import asyncio
from collections.abc import AsyncIterator

import pydantic
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from mathvote.domain.errors import BadInput
from mathvote.jobs.durable.files import PIECE_BYTES
from mathvote.server.jobs.schemas import Expiry

_MOST_PARTS, _LONGEST_FIELD, _LONGEST_NAME = 8, 100, 200
_PURPOSES = ("batch", "user_data")
_SEND_A_FORM = "send a multipart form with `file` and `purpose`"


class Form:
    """The form of one upload. Each method raises BadInput if it is malformed."""

    def __init__(self, content_type: str) -> None:
        kind, options = parse_options_header(content_type)
        if kind.lower() != b"multipart/form-data" or not options.get(b"boundary"):
            raise BadInput(_SEND_A_FORM)
        self._boundary = options[b"boundary"]
        self._parts: dict[str, bytearray] = {"file": bytearray()}
        self._part = self._header = bytearray()
        self._disposition, self._count = b"", 0
        self._filename: str | None = None
        self._has_ended = False

    async def pieces_of_file(self, body: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        """Reads the whole form, and yields its file."""
        file = self._parts["file"]
        try:
            parser = MultipartParser(
                self._boundary,
                {
                    "on_header_field": self._on_header,
                    "on_header_value": self._on_header,
                    "on_header_end": self._on_header_end,
                    "on_headers_finished": self._on_headers_finished,
                    "on_part_data": self._on_data,
                    "on_end": self._on_end,
                },
            )
            async for chunk in body:
                await asyncio.to_thread(parser.write, chunk)
                while len(file) >= PIECE_BYTES:
                    yield bytes(file[:PIECE_BYTES])
                    del file[:PIECE_BYTES]
        except FormParserError:
            raise BadInput(f"the form is malformed: {_SEND_A_FORM}") from None
        if not self._has_ended:
            raise BadInput("the form breaks off before its end")
        if file:
            yield bytes(file)

    def details(self) -> tuple[str, int | None]:
        """The file's name, and the seconds for which it is to be kept, if the form says."""
        if self._filename is None:
            raise BadInput(_SEND_A_FORM)
        if self._field("purpose") not in _PURPOSES:
            raise BadInput("the purpose must be 'batch'")
        if (seconds := self._field("expires_after[seconds]")) is None:
            return self._filename, None
        try:
            return self._filename, Expiry.model_validate({"seconds": seconds}).seconds
        except pydantic.ValidationError as error:
            raise BadInput(f"expires_after is wrong: {error.errors()[0]['msg']}") from None

    def _field(self, name: str) -> str | None:
        return self._parts[name].decode(errors="replace") if name in self._parts else None

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _on_header_end(self) -> None:
        name = b"content-disposition"
        if self._header.lower().startswith(name):
            self._disposition = bytes(self._header[len(name) :])
        self._header = bytearray()

    def _on_headers_finished(self) -> None:
        _, options = parse_options_header(self._disposition)
        name = options.get(b"name", b"").decode(errors="replace")
        self._disposition, self._count = b"", self._count + 1
        if self._count > _MOST_PARTS or (name == "file" and self._filename):
            raise BadInput(f"the form has too many parts: {_SEND_A_FORM}")
        if name == "file":
            self._filename = _plain_name(options.get(b"filename", b""))
        self._part = self._parts.setdefault(name, bytearray())

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        self._part += data[start:end]
        if self._part is not self._parts["file"] and len(self._part) > _LONGEST_FIELD:
            raise BadInput(f"a field of the form is too long: {_SEND_A_FORM}")

    def _on_end(self) -> None:
        self._has_ended = True


def _plain_name(given: bytes) -> str:
    """Without its folder, and with nothing that a terminal or a database would act on."""
    name = given.decode(errors="replace").replace("\\", "/").rpartition("/")[2]
    return "".join(filter(str.isprintable, name))[-_LONGEST_NAME:] or "upload"
