"""Adds up each key's values."""
import itertools
import sys

pairs = (line.rstrip(b"\n").split(b"\t") for line in sys.stdin.buffer)
for key, group in itertools.groupby(pairs, lambda pair: pair[0]):
    sys.stdout.buffer.write(b"%s\t%d\n" % (key, sum(int(value) for _, value in group)))
