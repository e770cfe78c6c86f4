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
