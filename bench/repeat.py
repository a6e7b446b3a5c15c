"""Makes a longer recording by repeating flat.data's records, each time later."""

import struct
from array import array
from pathlib import Path

SAMPLE, FIRST_FROM_RECORDER = 9, 64
DATA_SECTION, FEATURE_BITS = 40, slice(72, 104)


def time_places(words: "array[int]") -> list[int]:
    """In flat.data the time is a sample's fourth word, and another record's last."""
    places, at = [], 0
    while at < len(words):
        kind, size = words[at] & 0xFFFFFFFF, (words[at] >> 48) // 8
        place = at + 3 if kind == SAMPLE else at + size - 1
        if kind < FIRST_FROM_RECORDER and words[place]:
            places.append(place)
        at += size
    return places


def repeat(source: Path, times: int, target: Path) -> None:
    whole = bytearray(source.read_bytes())
    start, size = struct.unpack_from("<QQ", whole, DATA_SECTION)
    struct.pack_into("<Q", whole, DATA_SECTION + 8, size * times)
    for feature in range(int.from_bytes(whole[FEATURE_BITS], "little").bit_count()):
        entry = start + size + 16 * feature
        offset, = struct.unpack_from("<Q", whole, entry)
        struct.pack_into("<Q", whole, entry, offset + size * (times - 1))

    words = array("Q", whole[start:start + size])
    places = time_places(words)
    span = max(words[at] for at in places) - min(words[at] for at in places) + 1
    with target.open("wb") as output:
        output.write(whole[:start])
        for _ in range(times):
            words.tofile(output)
            for at in places:
                words[at] += span
        output.write(whole[start + size:])
