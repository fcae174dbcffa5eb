// The options of `sort`, checked and resolved as POSIX and GNU define them. The result is plain JSON.

import { UsageError } from '../base/errors.js'
import { describe } from '../base/text.js'

/** The options as the command line gives them. */
export interface SortOptions {
  readonly key?: readonly string[]
  readonly fieldSeparator?: readonly string[]
  readonly numericSort?: boolean
  readonly reverse?: boolean
  readonly ignoreLeadingBlanks?: boolean
  readonly unique?: boolean
  readonly stable?: boolean
}

/** A position in a line: skip `fields` fields, then blanks if `skipsBlanks`, then `bytes` bytes. */
export interface KeyPosition {
  readonly fields: number
  readonly skipsBlanks: boolean
  readonly bytes: number
}

/** A part of each line to compare. */
export interface SortKey {
  readonly from: KeyPosition
  /** Absent for the end of the line. With no `bytes`, it is the end of the field that it has reached. */
  readonly to?: KeyPosition
  readonly numeric: boolean
  readonly reverse: boolean
}

export interface LineOrder {
  readonly keys: readonly SortKey[]
  /** The byte between fields. Without one, a field is a run of blanks and the run of other bytes after it. */
  readonly separator?: number
  /** What orders lines whose keys are equal. */
  readonly ties: 'ascending' | 'descending' | 'input'
  /** Whether only the first of equal lines is kept. */
  readonly unique: boolean
}

const KEY = /^(\d+)(?:\.(\d+))?([a-zA-Z]*)(?:,(\d+)(?:\.(\d+))?([a-zA-Z]*))?$/
/** Further than any line is long. */
const MAX_POSITION = 2 ** 29

const positionOf = (digits: string) => Math.min(MAX_POSITION, Number(digits))

function parseKey(text: string, options: SortOptions): SortKey {
  const refuse = (why: string) => new UsageError(`-k cannot be ${describe(text)}. ${why}`)
  const match = KEY.exec(text)
  if (!match) throw refuse('It takes FIELD[.BYTE][bnr][,FIELD[.BYTE][bnr]], such as 2,2 or 3,3nr.')
  const [, field, byte = '1', letters, lastField, lastByte = '0', lastLetters = ''] = match
  const allLetters = letters + lastLetters
  const unsupported = /[^bnr]/.exec(allLetters)
  if (unsupported) throw refuse(`riffle sort lacks the ordering "${unsupported[0]}"; it has b, n and r.`)
  if ([field, byte, lastField].some((digits) => Number(digits) === 0))
    throw refuse('Fields and bytes are counted from 1.')

  // A key with a letter of its own takes none from the options.
  const has = (letter: string, among: string, option = false) =>
    allLetters ? among.includes(letter) : option
  const position = (digits: string, bytes: number, among: string) => ({
    fields: positionOf(digits) - 1,
    skipsBlanks: has('b', among, options.ignoreLeadingBlanks),
    bytes,
  })
  return {
    from: position(field, positionOf(byte) - 1, letters),
    to: lastField === undefined ? undefined : position(lastField, positionOf(lastByte), lastLetters),
    numeric: has('n', allLetters, options.numericSort),
    reverse: has('r', allLetters, options.reverse),
  }
}

function parseSeparator(given: readonly string[]): number | undefined {
  if (new Set(given).size > 1) throw new UsageError('-t is given twice, with different separators.')
  const [text] = given
  if (text === undefined) return undefined
  if (text === '\\0') return 0
  if (Buffer.byteLength(text) === 1) return text.charCodeAt(0)
  throw new UsageError(`-t takes one ASCII character, not ${describe(text)}. For a tab, write -t $'\\t'.`)
}

/** Throws a UsageError if an option is wrong. */
export function parseLineOrder(options: SortOptions): LineOrder {
  const { key = [], fieldSeparator = [], unique = false } = options
  const needsKey = key.length === 0 && (options.numericSort || options.ignoreLeadingBlanks)
  const keys = (needsKey ? ['1'] : key).map((text) => parseKey(text, options))
  const keepsInputOrder = keys.length > 0 && (unique || options.stable)
  const ties = keepsInputOrder ? 'input' : options.reverse ? 'descending' : 'ascending'
  return { keys, separator: parseSeparator(fieldSeparator), ties, unique }
}
