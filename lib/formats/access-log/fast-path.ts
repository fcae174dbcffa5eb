// Reads ordinary lines with one regular expression, which captures only the fields that are wanted.
//
// Invariant: a line that it matches is one that the plain path accepts, with the same values. Any other line
// goes to the plain path. Each part of the pattern stops at the character that must follow it, so a match
// has one way to proceed, and fails in linear time.

import type { LogColumn, LogLayout } from './layout.js'
import type { AccessParser } from './plain-path.js'
import { escapeRegExp } from './template.js'
import type { ValueKind } from './variables.js'

interface Capture {
  readonly field: string
  readonly convert: ValueKind['convert']
}

/** The columns up to the last that is wanted or could refuse a line. The rest need not be looked at. */
function columnsToMatch(columns: readonly LogColumn[], wanted: ReadonlySet<string>): readonly LogColumn[] {
  const last = columns.findLastIndex(({ kind, fields }, at) => {
    const mustEnd = at + 1 < columns.length && !columns[at + 1].isOptional
    return mustEnd || kind.expected || fields.some((field) => field !== undefined && wanted.has(field))
  })
  return columns.slice(0, Math.max(0, last) + 1)
}

/** Whether its ordinary pattern could run past the place where the plain path ends the value. */
function mayOverrun({ kind, stop, shape }: LogColumn): boolean {
  return shape !== kind.shape || /[\w.?\\-]/.test(stop) || (stop === '/' && !kind.convert)
}

function patternOf(columns: readonly LogColumn[], wanted: ReadonlySet<string>, captures: Capture[]): string {
  const matched = columnsToMatch(columns, wanted)
  const parts = matched.map(({ kind, fields, before, stop, end, endsAtNext }, at) => {
    function group(index: number, pattern: string): string {
      const field = fields[index]
      if (field === undefined || !wanted.has(field)) return `(?:${pattern})`
      captures.push({ field, convert: kind.convert })
      return `(${pattern})`
    }
    const value = kind.ordinary(group, `${escapeRegExp(stop)}\\\\`)
    if (endsAtNext && at + 1 < matched.length) return escapeRegExp(before) + value
    const mayEndLine = at + 1 === columns.length || columns[at + 1].isOptional
    return `${escapeRegExp(before)}${value}(?=${end}${mayEndLine ? '|$' : ''})`
  })
  return `^${parts.join('')}`
}

/** A parser with the same results as `plain`, to which it leaves the lines that are not ordinary. */
export function fastPath(
  { columns }: LogLayout,
  wanted: ReadonlySet<string>,
  plain: AccessParser,
): AccessParser {
  if (columns.some(mayOverrun)) return plain
  const captures: Capture[] = []
  const pattern = new RegExp(patternOf(columns, wanted, captures))
  const hasText = columns.some(
    ({ before, kind, isOptional }) => !isOptional && (before.trim() || kind.opening),
  )

  // Only an object literal builds a record in one step. Nothing from a line enters this code.
  const properties = captures.map(({ field, convert }, at) => {
    const name = field === '__proto__' ? '["__proto__"]' : JSON.stringify(field)
    return `${name}: ${convert ? `convert${at}(match[${at + 1}])` : `match[${at + 1}] ?? ''`}`
  })
  const code = `return (line) => {
    const match = pattern.exec(line)
    return match === null ${hasText ? '' : "|| line.trim() === ''"} ? plain(line) : { ${properties.join(', ')} }
  }`
  const build = new Function('pattern', 'plain', ...captures.map((_, at) => `convert${at}`), code)
  return build(pattern, plain, ...captures.map(({ convert }) => convert))
}
