"""A match in the compact form in which workers send it and the store keeps it."""

import zlib
from hashlib import blake2b

from msgspec import Struct, json

from harness.records import MatchRecord, Play, Result

_encode = json.Encoder().encode
_decode_play = json.Decoder(Play).decode


class PackedMatch(Struct, frozen=True, array_like=True):
    result: Result
    signature: int  # Equal where the same bots played the very same match.
    play: bytes


def pack(record: MatchRecord) -> PackedMatch:
    spec, play = record.spec, record.play
    course = _encode((spec.bots, spec.versions, record.result.scores, play.actions))
    signature = int.from_bytes(blake2b(course, digest_size=8).digest(), signed=True)
    # The default tables take longer to clear than a match takes to compress.
    compressor = zlib.compressobj(level=1, wbits=12, memLevel=5)
    packed = compressor.compress(_encode(play)) + compressor.flush()
    return PackedMatch(record.result, signature, packed)


def unpack_play(packed: bytes) -> Play:
    return _decode_play(zlib.decompress(packed))
