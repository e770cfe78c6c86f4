"""Reads a bundle as docs/formats.md says, and prints a digest of its GUIDs, paths and assets.

Usage: independent_reader.py BUNDLE KEY_FILE
"""
import hashlib
import hmac
import struct
import subprocess
import sys
from pathlib import Path

# Debian's type stubs are older than AESSIV.
from cryptography.hazmat.primitives.ciphers.aead import AESSIV  # type: ignore

ROW = struct.Struct("<QQQII16s")
DATA, INDEX, ANCHOR, COPIES, SHARED = 0, 1, 4, 6, 7

bundle = Path(sys.argv[1]).read_bytes()
secret = bytes.fromhex(Path(sys.argv[2]).read_text())
magic, version, encrypted, key_id = struct.unpack_from("<4sHH16s", bundle)


def derive(label):
    return hmac.digest(secret, b"DataBuild 1 " + label, "sha512")


def unseal(section, check, stored):
    if encrypted:
        associated = struct.pack("<Q", DATA if section == SHARED else section)
        return AESSIV(derive(b"cipher")).decrypt(check + stored, [associated])
    assert hashlib.sha256(stored).digest()[:16] == check
    return stored


def frame_of(padded):
    """Cuts the padding off by walking the frame's blocks, as RFC 8878 lays them out."""
    descriptor = padded[4]
    assert descriptor & 0x27 == 0x20, "one segment, no checksum, no dictionary"
    at = 5 + (1 << (descriptor >> 6))
    while True:
        header = int.from_bytes(padded[at:at + 3], "little")
        at += 3 + (1 if header >> 1 & 3 == 1 else header >> 3)
        if header & 1:
            assert not any(padded[at:])
            return padded[:at]


def read_level(rows, end):
    at = start = end - sum(row[3] for row in rows)
    frames = b""
    for section, _, _, stored_size, _, check in rows:
        frames += frame_of(unseal(section, check, bundle[at:at + stored_size]))
        at += stored_size
    raw = subprocess.run(["zstd", "-d"], input=frames, capture_output=True, check=True).stdout
    assert len(raw) == sum(row[4] for row in rows)
    return raw, start


def read_sections():
    anchor = unseal(ANCHOR, bundle[-48:-32], bundle[-144:-48])
    rows = [ROW.unpack_from(anchor)]
    depth, end = struct.unpack_from("<QQ", anchor, ROW.size)
    for _ in range(depth):
        raw, end = read_level(rows, end)
        rows = list(ROW.iter_unpack(raw))
    raw, end = read_level(rows, end)
    assert end == 24
    values = {}
    at = 0
    for row in rows:
        count, = struct.unpack_from("<I", raw, at)
        fields = struct.unpack_from(f"<{count}Q{count}I", raw, at + 4)
        at += 4 + 12 * count
        for guid, size in zip(fields[:count], fields[count:]) if count else [(row[1], row[4] - 4)]:
            values[row[0], guid] = values.get((row[0], guid), b"") + raw[at:at + size]
            at += size
    return values


def main():
    assert (magic, version) == (b"DBBN", 2)
    assert key_id == (derive(b"id")[:16] if encrypted else bytes(16))
    assert hashlib.sha256(bundle[:-32]).digest() == bundle[-32:]
    values = read_sections()
    stored = [value for (section, _), value in values.items()
              if section in (DATA, SHARED) and len(value) > 8]
    assert len(stored) == len(set(stored)), "equal bytes are stored once"
    digest = hashlib.sha256()
    for (section, guid), entry in values.items():
        if section == INDEX:
            if (COPIES, guid) in values:
                assert (DATA, guid) not in values
                data = values[SHARED, int.from_bytes(values[COPIES, guid], "little")]
            else:
                data = values[DATA, guid]
            assert entry[:8] == struct.pack("<Q", len(data))
            digest.update(struct.pack("<Q", guid) + entry[8:] + hashlib.sha256(data).digest())
    print(digest.hexdigest())


main()
