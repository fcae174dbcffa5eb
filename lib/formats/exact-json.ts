// JSON, with the integers that a float would round as bigints.

import { closingQuote } from './log-text.js'

/** 2^53 has 16 digits. Spelled out, they let the regex engine skip most of a line. */
const LONG_DIGITS = new RegExp(String.raw`\d`.repeat(16))
const LONG_INTEGER = /(?<=^|[\s:,[])-?\d{16,}(?![\d.eE])/g

type Container = Record<string, unknown>

/** Valid JSON with quotes around each integer that a double may not hold exactly. */
function quoteLargeIntegers(json: string): string {
  let quoted = ''
  let copied = 0
  let nextString = json.indexOf('"')
  let stringEnd = -1
  for (let found = LONG_INTEGER.exec(json); found; found = LONG_INTEGER.exec(json)) {
    const { 0: digits, index } = found
    while (nextString >= 0 && nextString < index) {
      stringEnd = closingQuote(json, nextString + 1)
      nextString = json.indexOf('"', stringEnd + 1)
    }
    if (index < stringEnd || Number.isSafeInteger(Number(digits))) continue
    quoted += `${json.slice(copied, index)}"${digits}"`
    copied = index + digits.length
  }
  return quoted + json.slice(copied)
}

/** Parses again with the large integers quoted. Wherever a number became a string, it becomes a bigint. */
function withExactIntegers(json: string, rounded: unknown): unknown {
  const quoted = quoteLargeIntegers(json)
  if (quoted.length === json.length) return rounded
  const root = { value: rounded }
  const pending: [Container, Container][] = [[root, { value: JSON.parse(quoted) }]]
  for (const [target, quotedCopy] of pending) {
    for (const name of Object.keys(target)) {
      const value = target[name]
      const other = quotedCopy[name]
      if (typeof value === 'number' && typeof other === 'string') target[name] = BigInt(other)
      else if (typeof value === 'object' && value) pending.push([value as Container, other as Container])
    }
  }
  return root.value
}

/** Throws as `JSON.parse` does. */
export function parseExactJson(json: string): unknown {
  const value = JSON.parse(json)
  return LONG_DIGITS.test(json) ? withExactIntegers(json, value) : value
}
