"""Makes the sound tests' inputs, and decodes their outputs, without any of our code."""
import struct
import subprocess
import wave
from pathlib import Path

import numpy as np

PCM_GUID = bytes.fromhex("0100000000001000800000aa00389b71")


def tones(rate, frames, pitches):
    """One channel for each pitch."""
    return 0.4 * np.sin(2 * np.pi * np.outer(np.arange(frames) / rate, pitches))


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def smpl(start, last):
    return chunk(b"smpl", struct.pack("<28xI12xII8x", 1, start, last))


def save_wav(name, rate=8000, frames=800, pitches=(440,), bits=16, mask=None, after=b""):
    samples = tones(rate, frames, pitches)
    if bits == 32:
        data = samples.astype("<f4").tobytes()
    elif bits == 8:
        data = np.round(samples * 127 + 128).astype("u1").tobytes()
    else:
        data = (samples * 2 ** 31).astype("<i4").view("u1").reshape(-1, 4)[:, -bits // 8:].tobytes()
    tag = 0xFFFE if mask is not None else 3 if bits == 32 else 1
    frame = len(pitches) * bits // 8
    form = struct.pack("<HHIIHH", tag, len(pitches), rate, rate * frame, frame, bits)
    if mask is not None:
        form += struct.pack("<HHI", 22, bits, mask) + PCM_GUID
    body = b"WAVE" + chunk(b"fmt ", form) + chunk(b"data", data) + after
    Path(name).write_bytes(chunk(b"RIFF", body))


def patch(name, offset, value):
    data = bytearray(Path(name).read_bytes())
    struct.pack_into("<I", data, offset, value)
    Path(name).write_bytes(data)


def save_flac(name, bits, frames=9600, pitch=440):
    """Mono at 48 kHz. The flac tool takes any depth from a WAV that says how many bits count."""
    data = (np.round(tones(48000, frames, [pitch]) * 2 ** (bits - 1)).astype("<i4") << 32 - bits)
    width = (bits + 7) // 8
    form = struct.pack("<HHIIHHHHI", 0xFFFE, 1, 48000, 48000 * width, width, width * 8, 22, bits, 4)
    unsigned = 0x80 if width == 1 else 0
    samples = (data.view("u1").reshape(-1, 4)[:, -width:] ^ unsigned).tobytes()
    wav = chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", form + PCM_GUID) + chunk(b"data", samples))
    subprocess.run(["flac", "-s", "--lax", "-o", name, "-"], input=wav, check=True)


def shorten_last_block(name, lost):
    """Of a WAV whose last chunk is its data."""
    data = Path(name).read_bytes()[:-lost]
    Path(name).write_bytes(data)
    patch(name, 4, len(data) - 8)
    patch(name, data.index(b"data") + 4, len(data) - data.index(b"data") - 8)


def ogg_page(flags, number, packet):
    """A page of stream 7 that holds one short packet."""
    page = bytearray(struct.pack("<4sBBqIIIBB", b"OggS", 0, flags, 0, 7, number, 0, 1, len(packet)))
    page += packet
    checksum = 0
    for byte in page:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x104C11DB7 if checksum >> 31 else 0)
    struct.pack_into("<I", page, 22, checksum)
    return bytes(page)


def add_video(source, name, video_first):
    """Lays a Theora stream's pages among the sound's, as converters do with cover art."""
    sound = Path(source).read_bytes()
    second = sound.index(b"OggS", 4)
    last = sound.rindex(b"OggS")
    firsts = [sound[:second], ogg_page(2, 0, b"\x80theora")]
    Path(name).write_bytes(b"".join(firsts[::-1] if video_first else firsts)
                           + ogg_page(0, 1, b"\x81theora") + sound[second:last]
                           + ogg_page(4, 2, b"picture") + sound[last:])


def decode(name):
    """The rate and samples that opusdec gives: at the source's rate, and in WAV's channel order."""
    subprocess.run(["opusdec", "--quiet", "--no-dither", name, "decoded.wav"], check=True)
    data = bytearray(Path("decoded.wav").read_bytes())
    data[20:22] = b"\1\0"  # The wave module refuses the extensible tag.
    Path("decoded.wav").write_bytes(data)
    with wave.open("decoded.wav") as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 2 ** 15
        return file.getframerate(), samples.reshape(-1, file.getnchannels())


def check(name, rate, frames, pitches):
    """The output has the tones' length, and each channel follows its tone, in time and level."""
    info = subprocess.run(["opusinfo", name], capture_output=True, text=True)
    assert info.returncode == 0 and "WARNING" not in info.stdout + info.stderr, info
    found_rate, samples = decode(name)
    assert (found_rate, samples.shape) == (rate, (frames, len(pitches))), (name, samples.shape)
    error = np.sqrt(np.mean((samples - tones(rate, frames, pitches)) ** 2, axis=0))
    assert error.max() < 0.1, (name, error)
