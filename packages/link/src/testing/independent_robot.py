"""A robot written from docs/internals/wire.md alone, on another Noise implementation.

Usage: independent_robot.py PORT KEY_HEX. It sends one alert and one 4x2 thermal frame to that port on loopback,
and exits once a report lists them all.
"""

import hmac
import os
import socket
import struct
import sys
import time

from dissononce.cipher.chachapoly import ChaChaPolyCipher
from dissononce.dh.x25519.x25519 import X25519DH
from dissononce.hash.sha256 import SHA256Hash
from dissononce.processing.handshakepatterns.interactive.NN import NNHandshakePattern
from dissononce.processing.impl.cipherstate import CipherState
from dissononce.processing.impl.handshakestate import HandshakeState
from dissononce.processing.impl.symmetricstate import SymmetricState
from dissononce.processing.modifiers.psk import PSKPatternModifier


def varint(n: int) -> bytes:
    return bytes([n]) if n < 128 else bytes([128 | n % 128]) + varint(n // 128)


def signed(n: int) -> bytes:
    return varint(2 * n if n >= 0 else -2 * n - 1)


def varints(data: bytes) -> list[int]:
    values, value, shift = [], 0, 0
    for byte in data:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            values.append(value)
            value, shift = 0, 0
    return values


def record(kind: int, body: bytes) -> bytes:
    return bytes([128 | kind]) + varint(len(body)) + body


def records(plaintext: bytes) -> dict[int, bytes]:
    """Splits a packet whose records are all shorter than 128 bytes."""
    if plaintext[0] < 128:
        return {plaintext[0]: plaintext[1:]}
    end = 2 + plaintext[1]
    return {plaintext[0] - 128: plaintext[2:end], **records(plaintext[end:])}


def reported_numbers(report: bytes) -> list[int]:
    _, count, *fields = varints(report)
    numbers = [0]
    for _ in range(count):
        skipped = fields.pop(0) if fields.pop(0) % 2 else 0
        numbers.append(numbers[-1] - 1 - (skipped // 2 if skipped % 2 == 0 else -(skipped + 1) // 2))
    return numbers[1:]


def main(port: int, key: bytes) -> None:
    link = socket.socket(type=socket.SOCK_DGRAM)
    link.connect(("127.0.0.1", port))
    link.settimeout(10)

    initiation = b"\x01" + hmac.digest(key, b"emberlink key hint", "sha256")[:4] + os.urandom(4)
    noise = HandshakeState(SymmetricState(CipherState(ChaChaPolyCipher()), SHA256Hash()), X25519DH())
    noise.initialize(PSKPatternModifier(0).modify(NNHandshakePattern()), True, b"emberlink" + initiation, psks=(key,))
    message, terms = bytearray(), bytearray()
    # Version 9, with features that the receiver has never heard of.
    noise.write_message(b"\x09" + varint(0x1234) + bytes(8), message)
    link.send(initiation + message)
    sealer, opener = noise.read_message(link.recv(2000)[5:], terms)
    start = time.monotonic()
    if terms[0] != 9:
        sys.exit(f"unexpected terms: {terms.hex()}")

    window = struct.pack("<HH", 29000, 39240)
    alert = record(5, varint(0) + signed(-60_000) + b"\x03gas" + b'{"ppm":410}')
    packets = [
        record(1, b"\xab" * 8 + b"\x06python" + varint(1232) + b"\x05radio" + bytes([0, 0]))
        + record(7, varint(int(1000 * (time.monotonic() - start))) + b"\x00")
        + record(4, bytes([5, 0]) + b"\x06camera" + bytes([0, 1, 1]) + struct.pack(">4H", 4, 2, 4, 1))
        + record(55, b"from a later version"),
        bytes([31, 0x02]) + alert[:9],
        bytes([31, 0x12]) + alert[9:],
        bytes([64 + 5]) + struct.pack(">HBB", -5000 % 65536, 0, 0) + window + bytes([0, 51, 204, 255]),
        bytes([80 + 5]) + signed(-90_000) + varint(1) + varint(0) + struct.pack("<HH", 7, 10) + bytes([0, 1, 2, 3]),
    ]
    for number, plaintext in enumerate(packets):
        header = b"\x03" + bytes(terms[1:5]) + struct.pack(">H", number)
        link.send(header + sealer.encrypt_with_ad(header, plaintext))

    stored = False
    listed: set[int] = set()
    for _ in range(100):
        datagram = link.recv(2000)
        opener.set_nonce(int.from_bytes(datagram[5:7], "big"))
        plaintext = opener.decrypt_with_ad(datagram[:7], datagram[7:])
        found = records(plaintext)
        stored = stored or found.get(15) == b"\xab" * 8 + b"\x00"
        listed.update(reported_numbers(found[7]))
        if stored and listed == set(range(len(packets))) and varints(found.get(30, b"")) == [0, len(packets)]:
            return
    sys.exit("no report listed the last packet, or the alert got no receipt")


main(int(sys.argv[1]), bytes.fromhex(sys.argv[2]))
