import { Header } from 'tar'
import { expect, test } from 'vitest'
import { describeBinary } from '../../dist/codecs/binary-data.js'
import { fixture, logText, noise } from './helpers.js'

const bytes = (latin1) => Buffer.from(latin1, 'latin1')
const tar = Buffer.alloc(1024)
new Header({ path: 'access.log', size: 10, type: 'File', mtime: new Date(0) }).encode(tar)

test.each([
  ['a tar archive', tar],
  ['a zip archive', bytes('PK\x03\x04\x14\0\0\0')],
  ['a Parquet file', bytes('PAR1\x15\x04\x15')],
  ['a SequenceFile', bytes('SEQ\x06\x19org.apache.hadoop.io.Text')],
  ['gzip data', fixture('codecs/plain.txt.gz')],
  ['binary data', fixture('codecs/plain.txt.deflate').subarray(0, 4096)],
  ['binary data', noise(4096)],
  ['binary data', Buffer.from(Int32Array.from({ length: 1024 }, (_, index) => index).buffer)],
])('%s is named', (description, head) => expect(describeBinary(head)).toBe(description))

test.each([
  ['nothing', bytes('')],
  ['a hole of NULs', Buffer.concat([logText(100), Buffer.alloc(3000), logText(100)])],
  ['a TLS handshake in a log', Buffer.concat([logText(1000), noise(100), logText(2000)])],
  ['NUL-delimited names', bytes('a\0b\0c\0'.repeat(200))],
  ['Latin-1', bytes('d\xe9j\xe0 vu \xff\n'.repeat(200))],
  ['Shift-JIS', bytes('\x93\xfa\x96\x7b\x8c\xea\n'.repeat(200))],
  ['ANSI colours', bytes('\x1b[31mx\x1b[0m\x07\x08\r\n'.repeat(200))],
  ['odd delimiters', bytes('a\x01b\x02c\x03d\x05e\x14\n'.repeat(200))],
  ['words that are also signatures', bytes('SEQ\tPAR1\tPK\n')],
  ['ustar where a tar header has it', bytes(`${'x'.repeat(257)}ustar${' '.repeat(300)}\n`)],
])('%s is text', (_, head) => expect(describeBinary(head)).toBeUndefined())
