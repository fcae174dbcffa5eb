// Text helpers that the log formats share.

import { stripVTControlCharacters } from 'node:util'
import { messageOf, UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'

const BACKSLASH = 0x5c
const JSON_ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' }

/** Sets a field whose name comes from the input. Assigning to `__proto__` would lose it. */
export function setField<V>(record: Record<string, V>, name: string, value: V): void {
  if (name !== '__proto__') record[name] = value
  else Object.defineProperty(record, name, { value, enumerable: true, writable: true, configurable: true })
}

/** The match of a sticky pattern at one place. */
export function matchAt(pattern: RegExp, line: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at
  return pattern.exec(line)
}

export function withoutColours(text: string): string {
  return text.includes('\x1b') ? stripVTControlCharacters(text) : text
}

/** Whether an odd number of backslashes stands before `at`. */
export function isEscaped(text: string, at: number): boolean {
  let first = at
  while (first > 0 && text.charCodeAt(first - 1) === BACKSLASH) first--
  return (at - first) % 2 === 1
}

/** Where the first quote from `from` on is that is not escaped, or -1. */
export function closingQuote(text: string, from: number): number {
  let at = text.indexOf('"', from)
  while (at >= 0 && isEscaped(text, at)) at = text.indexOf('"', at + 1)
  return at
}

/** Undoes the escapes that JSON has. Any other backslash stays. */
export function unescapeJson(text: string): string {
  if (!text.includes('\\')) return text
  return text.replace(/\\(?:u([\da-fA-F]{4})|(["\\/bfnrt]))/g, (_, code, char) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (JSON_ESCAPES[char] ?? char),
  )
}

/** The regular expression that a flag gives. Python's `(?P<name>…)` is accepted too. */
export function parsePattern(flag: string, source: string, modifiers?: string): RegExp {
  try {
    return new RegExp(source.replaceAll('(?P<', '(?<'), modifiers)
  } catch (cause) {
    throw new UsageError(`${flag}: ${printable(messageOf(cause))}.`, { cause })
  }
}
