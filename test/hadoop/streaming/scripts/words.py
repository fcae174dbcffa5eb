"""Prints each word with a 1, and counts the lines."""
import sys

for line in sys.stdin.buffer:
    sys.stderr.write("reporter:counter:Words,Lines,1\n")
    for word in line.split():
        sys.stdout.buffer.write(word + b"\t1\n")
sys.stderr.write("reporter:status:done\n")
