// Numbers and users' text, as messages show them.

import { inspect } from 'node:util'

const SAMPLE_CHARS = 120
const UNSAFE_ON_A_TERMINAL = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu
const SHORT_ESCAPES: Record<string, string> = { '\t': '\\t', '\n': '\\n', '\r': '\\r' }

/** Text with its control characters escaped, so that it is safe to write to a terminal. */
export function printable(text: string): string {
  return text.replace(UNSAFE_ON_A_TERMINAL, (char) => {
    const code = char.charCodeAt(0).toString(16)
    return (
      SHORT_ESCAPES[char] ?? (code.length > 2 ? `\\u${code.padStart(4, '0')}` : `\\x${code.padStart(2, '0')}`)
    )
  })
}

/** As `printable`, for a message of several lines. */
export function printableLines(text: string): string {
  return text.split('\n').map(printable).join('\n')
}

/** The start of a record, safe to print. */
export function sampleOf(record: string | Buffer): string {
  const start =
    typeof record === 'string' ? record.slice(0, SAMPLE_CHARS) : record.toString('utf8', 0, SAMPLE_CHARS)
  return printable(start.toWellFormed()) + (record.length > SAMPLE_CHARS ? '…' : '')
}

/** Any value in a few words, safe to print. */
export function describe(value: unknown): string {
  return sampleOf(inspect(value, { depth: 2, maxArrayLength: 8, maxStringLength: 80, breakLength: Infinity }))
}

/** A whole number with thousands separators. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',')
}

/** A count and its noun: `1 file`, `2,000 files`. */
export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`
}

/** A size in the largest unit that it fills. */
export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10))
  if (power === 0) return plural(bytes, 'byte')
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${'KMGT'[power - 1]}iB`
}
