"""A typedbytes mapper or reducer, which between them write every kind of item."""
import itertools
import struct
import sys

take = sys.stdin.buffer.read
FIXED_BYTES = {1: 1, 2: 1, 3: 4, 4: 8, 5: 4, 6: 8}


def read():
    code = take(1)
    if not code:
        return None
    if code[0] in FIXED_BYTES:
        return code + take(FIXED_BYTES[code[0]])
    length = take(4)
    return code + length + take(struct.unpack(">i", length)[0])


def sized(code, content):
    return struct.pack(">bi", code, len(content)) + content


def integer(value):
    return struct.pack(">bi", 3, value)


write = sys.stdout.buffer.write
pairs = iter(lambda: (read(), read()), (None, None))
if sys.argv[1] == "map":
    for key, value in pairs:
        for word in value[5:].split():
            write(sized(7, word) + key)
        write(integer(len(value) % 7 - 3) + key)
else:
    for key, group in itertools.groupby(pairs, lambda pair: pair[0]):
        values = sorted(value for _, value in group)
        n = len(values)
        numbers = struct.pack(">bbb?bfbdbd", 1, -(n % 100), 2, n % 2, 5, n / 7, 6, n / 3e4, 6, n * 1e6)
        table = struct.pack(">bi", 10, 2) + integer(10) + sized(0, b"\0\xfe") + integer(9) + values[0]
        write(key + b"\x09" + struct.pack(">bi", 8, 5) + numbers + table + b"\xff")
