"""Counts the values in a protobuf message without building them."""

from google.protobuf.descriptor import Descriptor

_VARINT, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def has_more_values(data: bytes, message_type: Descriptor, most: int) -> bool:
    """Two bytes can make a parser build a whole message, so size alone bounds too little."""

    if len(data) <= 2 * most:
        return False
    count, unread = 0, [(0, len(data), message_type)]
    while unread:
        place, end, kind = unread.pop()
        while place < end:
            if (count := count + 1) > most:
                return True
            tag, place = _varint(data, place)
            number, encoding = divmod(tag, 8)
            if encoding == _SIZED:
                size, place = _varint(data, place)
                field = kind.fields_by_number.get(number) if number < 2**29 else None
                if field and field.message_type:
                    unread.append((place, min(place + size, end), field.message_type))
                place += size
            elif encoding == _VARINT:
                _, place = _varint(data, place)
            else:
                place += _FIXED_SIZES.get(encoding, 0)
    return False


def _varint(data: bytes, place: int) -> tuple[int, int]:
    """The number that starts at `place`, and the place after it."""
    number = length = 0
    for length, byte in enumerate(data[place : place + 10], 1):
        number |= (byte & 0x7F) << 7 * (length - 1)
        if byte < 0x80:
            break
    return number, place + length
