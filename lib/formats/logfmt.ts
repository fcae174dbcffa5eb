import { checkNoOptions } from '../base/arguments.js'
import { sampleOf } from '../base/text.js'
import type { InputFormat } from '../input/format.js'
import type { LineParser } from '../input/read-lines.js'
import { flatScans, scannedLines } from './columns/scanned-lines.js'
import { describeFormat } from './descriptor.js'
import { closingQuote, setField, unescapeJson } from './log-text.js'

const SPACE = 0x20
const QUOTE = 0x22
const EQUALS = 0x3d
const MAX_REMEMBERED_KEYS = 64

/** A logfmt line's values by key. A key with no value has the empty string. */
export type LogfmtRecord = Record<string, string>

const OPENS_WITH_KEY = /^\s*(?:[\w.@/-]+|"(?:[^"\\]|\\.){0,200}")=/

/** A key is in quotes only if `=` follows them, so that prose and JSON are still refused. */
function keyEnd(line: string, from: number): number {
  const close = line.charCodeAt(from) === QUOTE ? closingQuote(line, from + 1) : -1
  if (close >= 0 && line.charCodeAt(close + 1) === EQUALS) return close + 1
  for (let at = from; at < line.length; at++) {
    const code = line.charCodeAt(at)
    if (code <= SPACE || code === EQUALS) return at
    if (code === QUOTE) throw new Error(`it is not logfmt: the quote at column ${at + 1} follows no key=`)
  }
  return line.length
}

function wordEnd(line: string, from: number): number {
  let at = from
  while (at < line.length && line.charCodeAt(at) > SPACE) at++
  return at
}

export function logfmtParser(): LineParser<LogfmtRecord> {
  // Lines mostly repeat their keys, and a string that has been a property name is quick to use as one again.
  const lastKeys: string[] = []
  function remembered(key: string, position: number): string {
    if (position >= MAX_REMEMBERED_KEYS) return key
    if (lastKeys[position] !== key) lastKeys[position] = key
    return lastKeys[position]
  }

  return (line) => {
    const record: LogfmtRecord = {}
    let keys = 0
    let hasPair = false
    for (let at = 0; at < line.length; ) {
      if (line.charCodeAt(at) <= SPACE) {
        at++
        continue
      }
      const equals = keyEnd(line, at)
      if (equals === at) throw new Error(`it is not logfmt: the = at column ${at + 1} follows no key`)
      const isQuoted = line.charCodeAt(at) === QUOTE
      const key = remembered(
        isQuoted ? unescapeJson(line.slice(at + 1, equals - 1)) : line.slice(at, equals),
        keys++,
      )
      at = equals
      let value = ''
      if (at < line.length && line.charCodeAt(at) === EQUALS) {
        hasPair = true
        if (++at < line.length && line.charCodeAt(at) === QUOTE) {
          const end = closingQuote(line, at + 1)
          if (end < 0) throw new Error(`the value of ${sampleOf(key)} has no closing quote`)
          value = unescapeJson(line.slice(at + 1, end))
          at = end + 1
        } else {
          at = wordEnd(line, at)
          value = line.slice(equals + 1, at)
        }
      }
      setField(record, key, value)
    }
    if (hasPair) return record
    if (keys > 0) throw new Error('it is not logfmt: it has no key=value')
    return undefined
  }
}

/** Lines of `key=value key="quoted value"`. Values stay strings. `Key` names the keys, and is not checked. */
export function logfmt<Key extends string = string>(): InputFormat<Record<Key, string>>
export function logfmt(...none: []): InputFormat<LogfmtRecord> {
  checkNoOptions('logfmt', none)
  const scans = flatScans((names) => ({
    kind: 'logfmt',
    keys: names.map((name, at) => ({ parent: 0, name, column: at + 1 })),
  }))
  return { name: 'logfmt', text: true, splittable: true, read: scannedLines(logfmtParser, scans) }
}

describeFormat(logfmt, {
  name: 'logfmt',
  summary: 'lines of key=value',
  example: 'level=info msg="cache warm"\nlevel=warn ms=120\n',
  shape: 'text',
  args: () => [],
  recognise(head) {
    const parse = logfmtParser()
    return head.tryLines((line) => OPENS_WITH_KEY.test(line) && parse(line))
  },
})
