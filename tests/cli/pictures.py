"""Writes small image files from their specifications, with no image library."""

import struct
import zlib

Pixels = list[list[bytes]]  # rows of pixels, each of one to four channels


def flat(pixel: list[int], width: int, height: int) -> Pixels:
    return [[bytes(pixel)] * width] * height


def deep(rows: list[list[int]], alpha: bytes = b"") -> Pixels:
    """Grey pixels of 16 bits."""
    return [[level.to_bytes(2, "big") + alpha for level in row] for row in rows]


def exif(orientation: int) -> bytes:
    return b"MM" + struct.pack(">HIHHHIHHI", 42, 8, 1, 0x112, 3, 1, orientation, 0, 0)


def png(rows: Pixels, claimed_side: int = 0, bits: int = 8, orientation: int = 0) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[len(rows[0][0]) * 8 // bits]
    header = struct.pack(">II5B", claimed_side or len(rows[0]), claimed_side or len(rows), bits,
                         colour_type, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + b"".join(row) for row in rows))
    turn = chunk(b"eXIf" + exif(orientation)) if orientation else b""
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + turn + chunk(b"IDAT" + data)
            + chunk(b"IEND"))


def bmp(rows: Pixels) -> bytes:
    padding = bytes(-3 * len(rows[0]) % 4)
    data = b"".join(b"".join(pixel[::-1] for pixel in row) + padding for row in reversed(rows))
    return b"BM" + struct.pack("<IIIIiiHH24x", 54 + len(data), 0, 54, 40, len(rows[0]), len(rows),
                               1, 24) + data


def segment(marker: int, body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def jpeg(blocks: list[list[int]], orientation: int = 1, first: bytes = b"",
         progressive: bool = False, channels: int = 1) -> bytes:
    """Flat blocks of 8x8, alike in all channels. They need only their DC coefficients."""
    bits, previous = "", 128
    for level in (level for row in blocks for level in row):
        step, previous = level - previous, level
        size = abs(step).bit_length()
        amount = f"{step if step > 0 else step + 2**size - 1:0{size}b}" if size else ""
        bits += channels * f"{size:04b}{amount}{'' if progressive else '0'}"
    bits += "1" * (-len(bits) % 8)
    scan = int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")
    frame = struct.pack(">BHHB", 8, 8 * len(blocks), 8 * len(blocks[0]), channels)
    frame += b"".join(bytes([c + 1, 0x11, 0]) for c in range(channels))
    tables = b"".join(bytes([c + 1, 0]) for c in range(channels))
    return (b"\xff\xd8" + first + segment(0xE1, b"Exif\0\0" + exif(orientation))
            + segment(0xDB, bytes([0] + [8] * 64)) + segment(0xC2 if progressive else 0xC0, frame)
            + segment(0xC4, bytes([0, 0, 0, 0, 12] + [0] * 12 + list(range(12))))
            + segment(0xC4, bytes([0x10, 1] + [0] * 16))
            + segment(0xDA, bytes([channels, *tables, 0, 0 if progressive else 63, 0]))
            + scan + b"\xff\xd9")
