// RFC 5424's `[ID name="value"]…`, which stands between a line's header and its message.

import { closingQuote, matchAt, setField } from '../log-text.js'

/** By element and name. A name that is repeated has an array. */
export type StructuredData = Record<string, Record<string, string | string[]>>

const NAME = String.raw`[^\s\]="]+`
const ELEMENT = new RegExp(String.raw`\[(${NAME})`, 'y')
const PARAMETER = new RegExp(` (${NAME})="`, 'y')
/** An id is one that IANA has registered, or ends in an enterprise's number. */
const VALID_ID = String.raw`(?:timeQuality|origin|meta|[^\s\]="@]+@\d[\d.]*)[ \]]`
const OPENING = new RegExp(String.raw`(?:\[${NAME}\]){0,8}\[(?:${VALID_ID}|${NAME} ${NAME}=")`, 'y')

/** Whether the brackets at `at` hold data. Some senders leave it out, and a message may open with `[ERROR]`. */
export const opensData = (line: string, at: number) => matchAt(OPENING, line, at) !== null

/** Reads the elements that start at `from` into `data`, and returns where they end. */
export function readStructuredData(line: string, from: number, data: StructuredData): number {
  let at = from
  for (let element = matchAt(ELEMENT, line, at); element; element = matchAt(ELEMENT, line, at)) {
    const [, id] = element
    if (!Object.hasOwn(data, id)) setField(data, id, {})
    const values = data[id]
    at = ELEMENT.lastIndex
    for (let found = matchAt(PARAMETER, line, at); found; found = matchAt(PARAMETER, line, at)) {
      const [, name] = found
      const end = closingQuote(line, PARAMETER.lastIndex)
      if (end < 0) break
      const value = line.slice(PARAMETER.lastIndex, end).replace(/\\(["\\\]])/g, '$1')
      const earlier = Object.hasOwn(values, name) ? values[name] : undefined
      if (Array.isArray(earlier)) earlier.push(value)
      else setField(values, name, earlier === undefined ? value : [earlier, value])
      at = end + 1
    }
    if (line[at] !== ']') throw new Error(`its structured data is broken at column ${at + 1}`)
    at++
  }
  return at
}
