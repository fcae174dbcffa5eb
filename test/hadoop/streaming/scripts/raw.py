"""A rawbytes mapper or reducer. Its keys hold the bytes that text and the shuffle treat specially."""
import itertools
import struct
import sys


def read():
    head = sys.stdin.buffer.read(4)
    return sys.stdin.buffer.read(struct.unpack(">i", head)[0]) if head else None


def write(*sides):
    for side in sides:
        sys.stdout.buffer.write(struct.pack(">i", len(side)) + side)


pairs = iter(lambda: (read(), read()), (None, None))
if sys.argv[1] == "map":
    for offset, line in pairs:
        write(bytes(b"\0\1\n\x80\xff"[byte % 5] for byte in line[: offset[-1] % 4]), offset + line[:3])
else:
    for key, group in itertools.groupby(pairs, lambda pair: pair[0]):
        write(key, max(value for _, value in group))
