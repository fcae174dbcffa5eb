// Where each value of a line begins and ends. The plain path and the kernel both follow this.
// A value ends at the first place where its `end` matches, so a line is read once, without backtracking.

import { UsageError } from '../../base/errors.js'
import type { LogColumn } from './column.js'
import { withNeighbours } from './neighbours.js'
import { escapeRegExp, parseTemplate, type Template } from './template.js'
import { withTime } from './time-pieces.js'
import { type Binding, bindingsOf, target, targetOrDash } from './variables.js'

/** A log format, ready for reading lines. */
export interface LogLayout {
  readonly columns: readonly LogColumn[]
  readonly escaping: Template['escaping']
  /** What a line may have in front of its first column. */
  readonly prefix?: RegExp
  /** What to tell a user whose line does not fit. */
  readonly mismatch: string
}

/** The fields of its records, in order. */
export function fieldsOf({ columns }: LogLayout): string[] {
  return columns.flatMap(({ fields }) => fields.filter((field) => field !== undefined))
}

const COMMON = '$remote_addr $remote_ident $remote_user [$time_local] "$request" $status $body_bytes_sent'
const COMBINED = `${COMMON} "$http_referer" "$http_user_agent"`
const COMMON_COLUMNS = 7

/** Debian's Apache puts `host:port` in front of the lines of other_vhosts_access.log. */
const VIRTUAL_HOST = /^[\w.-]+:\d+ (?=[^\s-]\S* - [^[])/

type Ending = Pick<LogColumn, 'stop' | 'end' | 'endsAtNext'> & { readonly closer?: string }

/** The end of a value that may be the line's last, or have fields after it that the format does not know. */
function lastEnding(before: string, after: string, { kind }: Binding): Ending {
  if (after)
    return { stop: after[0], end: `${escapeRegExp(after)}(?![^\\0- ,;|])`, endsAtNext: false, closer: after }
  const stop = /^[\t|;]$/.test(before) ? before : kind.opening || kind.isList ? ' ' : ''
  return { stop, end: stop ? escapeRegExp(stop) : '$', endsAtNext: false }
}

/** Free text may hold a space or a bracket like the one after it, so it ends only where the next value can begin. */
function endingBefore(text: string, { kind }: Binding, next: Binding): Ending {
  const opening = kind.opening || /\t|"$/.test(text) ? undefined : next.kind.opening
  return { stop: text[0], end: escapeRegExp(text) + (opening ? `(?=${opening})` : ''), endsAtNext: true }
}

/** A request that names no path has a dash, a star or nothing in its place, and then `afterPath`. */
function endingBeforePath(afterPath: string): Ending {
  return { stop: '/', end: `/|[-*]?(?=${escapeRegExp(afterPath) || '$'})`, endsAtNext: false }
}

function columnsOf({ placeholders, after }: Template, requiredColumns: number): readonly LogColumn[] {
  const bindings = bindingsOf(placeholders.map((placeholder) => placeholder.variable))
  function endingAt(at: number): Ending {
    const { before, variable } = placeholders[at]
    const next = placeholders[at + 1]
    if (!next) return lastEnding(before, after, bindings[at])
    if (at + 1 >= requiredColumns) return lastEnding(before, before.endsWith('"') ? '"' : '', bindings[at])
    if (next.before) return endingBefore(next.before, bindings[at], bindings[at + 1])
    if (next.variable.endsWith('uri')) return endingBeforePath(placeholders[at + 2]?.before ?? after)
    throw new UsageError(
      `The log format has nothing between ${variable} and ${next.variable}, so they cannot be told apart. ` +
        'Write one variable in place of both, such as $both.',
    )
  }
  const columns = placeholders.map(({ before, variable, shape, endsInArgs }, at): LogColumn => {
    const { kind, fields } = bindings[at]
    const ending = endingAt(at)
    const inList = kind.isList && ending.stop === ' '
    const inCommaList = kind.isList && ending.stop === ',' && !ending.end.startsWith(', ')
    return {
      kind: endsInArgs && kind === target ? targetOrDash : kind,
      fields,
      name: (fields.length === 1 && fields[0]) || variable,
      before,
      shape: shape ?? kind.shape,
      stop: ending.stop,
      end: (inList ? '(?<!,| :)(?! : )' : inCommaList ? '(?!, )' : '') + ending.end,
      endsAtNext: ending.endsAtNext,
      closer: ending.closer ?? '',
      isInList: Boolean(inList || inCommaList),
      isOptional: at >= requiredColumns,
      isPlainOnly: shape !== undefined,
    }
  })
  return withTime(
    withNeighbours(columns, placeholders),
    placeholders.map(({ timeFormat }) => timeFormat),
  )
}

/** The layout of `combined`, `common`, or a server's own format. */
export function logLayoutOf(format: string): LogLayout {
  const name = format.trim().toLowerCase()
  if (name !== 'combined' && name !== 'common') {
    const template = parseTemplate(format)
    const mismatch = 'it does not fit the log format'
    return { columns: columnsOf(template, Infinity), escaping: template.escaping, mismatch }
  }
  const columns = columnsOf(parseTemplate(name === 'common' ? COMMON : COMBINED), COMMON_COLUMNS)
  return {
    columns: columns.map((column) => (column.name === 'remote_ident' ? { ...column, fields: [] } : column)),
    escaping: 'default',
    prefix: VIRTUAL_HOST,
    mismatch: 'it is not in the common or combined log format',
  }
}
