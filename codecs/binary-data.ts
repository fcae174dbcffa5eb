// Tells data that must not be read as lines from text, however untidy the text is.

function startsWith(head: Buffer, latin1: string): boolean {
  return head[0] === latin1.charCodeAt(0) && head.toString('latin1', 0, latin1.length) === latin1
}

// Every signature has a byte that no text has in that place, so that a line cannot be taken for one.
const KNOWN_FORMATS: readonly (readonly [description: string, matches: (head: Buffer) => boolean])[] = [
  ['a tar archive', isTar],
  [
    'a zip archive',
    (head) => ['PK\x03\x04', 'PK\x05\x06', 'PK\x07\x08'].some((magic) => startsWith(head, magic)),
  ],
  ['a 7-Zip archive', (head) => startsWith(head, '7z\xbc\xaf\x27\x1c')],
  ['a RAR archive', (head) => startsWith(head, 'Rar!\x1a\x07')],
  ['a Parquet file', isParquet],
  ['an Avro file', (head) => startsWith(head, 'Obj\x01')],
  ['a SequenceFile', (head) => startsWith(head, 'SEQ') && head[3] >= 1 && head[3] <= 6],
  ['a SQLite database', (head) => startsWith(head, 'SQLite format 3\0')],
  ['a systemd journal', (head) => startsWith(head, 'LPKSHHRH') && head[11] === 0],
  ['a PDF document', (head) => /^%PDF-\d\.\d\s+%[\x80-\xff]/.test(head.toString('latin1', 0, 16))],
  ['a program', (head) => startsWith(head, '\x7fELF')],
  ['an image', (head) => startsWith(head, '\x89PNG\r\n') || startsWith(head, '\xff\xd8\xff')],
  ['gzip data', (head) => startsWith(head, '\x1f\x8b\x08')],
  ['data from the compress command', (head) => startsWith(head, '\x1f\x9d')],
]

// NUL, the bell, backspace, white space, shifts, escape, and the separators of Hive, FIX and ASCII.
const TEXT_CONTROLS = [0, 1, 2, 3, 7, 8, 9, 10, 11, 12, 13, 14, 15, 27, 28, 29, 30, 31]
const FOREIGN_CONTROLS = [...Array(32).keys()].filter((byte) => !TEXT_CONTROLS.includes(byte))

// The other controls are 5.5% of random bytes. Text with a few stray bytes stays far below that.
const BINARY_SHARE = 0.025
const STRAY_BYTES_ALLOWED = 8

/** What `describeBinary` calls a format that it does not know. */
export const UNKNOWN_BINARY = 'binary data'

/** What `head`, the start of a file's plain bytes, is if it is not text: 'a tar archive', say. */
export function describeBinary(head: Buffer): string | undefined {
  const known = KNOWN_FORMATS.find(([, matches]) => matches(head))
  if (known) return known[0]
  // One or two distinct control bytes, however frequent, are taken for delimiters.
  if (FOREIGN_CONTROLS.filter((control) => head.includes(control)).length <= 2) return undefined
  // NULs are left out because a crash or a rotation leaves long runs of them in good logs.
  const written = head.filter((byte) => byte !== 0)
  const foreign = written.filter((byte) => FOREIGN_CONTROLS.includes(byte)).length
  return foreign > STRAY_BYTES_ALLOWED && foreign > written.length * BINARY_SHARE ? UNKNOWN_BINARY : undefined
}

/** After its four letters comes a page's header or, if it is encrypted, the length of one. */
export function isParquet(head: Buffer): boolean {
  const isEncrypted = /^PAR[1E]$/.test(head.toString('latin1', 0, 4)) && head[6] === 0 && head[7] === 0
  return isEncrypted || startsWith(head, 'PAR1\x15')
}

/** Old tar headers have no signature, but all have a checksum, summed with its own field as spaces. */
function isTar(head: Buffer): boolean {
  if (head.length < 512 || !head.subarray(0, 512).includes(0)) return false
  let sum = 0
  for (let at = 0; at < 512; at++) sum += at >= 148 && at < 156 ? 0x20 : head[at]
  return sum === Number.parseInt(head.toString('latin1', 148, 156), 8)
}
