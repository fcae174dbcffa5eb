// Values that can hold the text which follows them, and whose end only the next value shows.
// The plain path gets a shape for each. The kernel still stops at the first such text, so it needs an item strict
// enough to decline the line if that was too soon.

import { HOST_ITEM, PROTOCOL_ITEM, QUERY_ITEM, STATUS_ITEM } from '../../kernel/constants.js'
import type { LogColumn } from './column.js'
import { escapeRegExp, type Placeholder } from './template.js'
import { number } from './variables.js'

/** It has two colons at least, so it never matches a name or an IPv4 address. */
const IPV6 = String.raw`\[?(?:[\da-fA-F]{0,4}:){2,8}[\da-fA-F.]{0,15}(?:%[\w.-]{1,32})?\]?`

const ADDRESS = /(?:addr|host|_ip|forwarded_for)$/
const PATH = /uri$|^request_filename$/

const STATUS = { pattern: String.raw`\d{3}(?![\w.])`, item: STATUS_ITEM }
/** The values before which a path with spaces is known to have ended. */
const AFTER_PATH = new Map([
  ['status', STATUS],
  ['original_status', STATUS],
  ['server_protocol', { pattern: String.raw`HTTP/\d`, item: PROTOCOL_ITEM }],
])

const withItem = (column: LogColumn, item: number): LogColumn => ({
  ...column,
  kind: { ...column.kind, item },
})

/** `$remote_addr:$remote_port`: the address leaves one colon for each value that `rest` joins to it. */
function beforeColons(column: LogColumn, rest: readonly LogColumn[]): LogColumn {
  const joined = [...rest, undefined].findIndex((next) => next?.before !== ':')
  const [{ kind, stop }] = rest
  // The kernel would take the address's second group for the number, but finds a colon after it.
  const declines = kind.opening === number.opening && stop !== ':'
  return { ...column, shape: `${IPV6}(?=${':[^: ]*'.repeat(joined - 1)}:)`, isPlainOnly: !declines }
}

/** The columns of a format, with what each one's neighbour tells about it. */
export function withNeighbours(
  given: readonly LogColumn[],
  placeholders: readonly Placeholder[],
): LogColumn[] {
  const columns = [...given]
  for (let at = 0; at + 1 < columns.length; at++) {
    const [column, next] = [columns[at], columns[at + 1]]
    const [variable, nextVariable] = [placeholders[at].variable, placeholders[at + 1].variable]
    const afterPath = AFTER_PATH.get(nextVariable)
    if (next.before === '') {
      // `$host$request_uri`: with no path, the next slash may be far ahead.
      if (column.kind.item <= QUERY_ITEM) columns[at] = withItem(column, HOST_ITEM)
      if (next.stop === ':') columns[at] = { ...column, isPlainOnly: true }
    } else if (next.before === ':' && !column.shape && !column.kind.opening) {
      if (ADDRESS.test(variable) || nextVariable.endsWith('_port'))
        columns[at] = beforeColons(column, columns.slice(at + 1))
    } else if (next.before[0] === ' ' && PATH.test(variable) && afterPath) {
      columns[at] = { ...column, shape: `[^"\\t]*?(?=${escapeRegExp(next.before)}${afterPath.pattern})` }
      columns[at + 1] = withItem(next, afterPath.item)
    }
  }
  return columns
}
