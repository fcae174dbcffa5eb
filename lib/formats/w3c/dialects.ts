// What the servers do differently: what separates values, how text is escaped, and the unit of `time-taken`.

import { isUtf8 } from 'node:buffer'
import type { Header } from './header.js'

/** A path, query or referrer is a `url`, and keeps its own escapes, as in `accessLog()`. */
export type TextRole = 'url' | 'agent' | 'user' | 'other'

export interface Dialect {
  /** Absent if it is a tab in the lines that have one, and otherwise spaces. */
  readonly separator?: string
  unescape(text: string, role: TextRole): string
  /** Whether a `time-taken` with no fraction is in milliseconds. Elsewhere its unit is not known. */
  readonly countsMilliseconds?: boolean
}

/** IIS writes a space as a plus, and a plus as itself, so only the field can tell which was meant. */
const IIS: Dialect = {
  separator: ' ',
  countsMilliseconds: true,
  unescape(text, role) {
    if (role === 'url' || !text.includes('+')) return text
    // Robots give their home page as "(+http://…" or "; +http://…".
    if (role === 'agent') return text.replace(/(?<![+(])\+|\+(?!http)/g, ' ')
    return role === 'user' && !text.includes('@')
      ? text.replaceAll('+', ' ')
      : text.replace(/([,;])\+/g, '$1 ')
  },
}

/** What CloudFront escapes that a client can have sent as it is. */
const ESCAPED_IN_URL = /%(?:2[2357]|3[CE]|5[B-E]|60|7[B-E])/g
const ESCAPED_IN_TEXT = /%(?:[2-6][\dA-F]|7[\dA-E])|(?:%[89A-F][\dA-F]){1,4096}/gi

/** Control characters, and bytes that are not UTF-8, stay as they were written. */
function decoded(escapes: string): string {
  const bytes = Buffer.from(escapes.replaceAll('%', ''), 'hex')
  return isUtf8(bytes) ? bytes.toString() : escapes
}

const CLOUDFRONT: Dialect = {
  separator: '\t',
  unescape(text, role) {
    if (!text.includes('%')) return text
    if (role === 'url') return text.replace(ESCAPED_IN_URL, decoded)
    // Older logs escape an agent's spaces, quotes and backslashes twice.
    const once = role === 'agent' ? text.replace(/%25(?=20|22|5C)/g, '%') : text
    return once.replaceAll('%20', ' ').replace(ESCAPED_IN_TEXT, decoded)
  },
}

/** The specification's own, as Tomcat writes it: text that needs it is in quotes. */
const STANDARD: Dialect = { unescape: (text) => text }

/** CloudFront does not name itself, and a log that has been cut may not name IIS. `entry` then tells them apart. */
export function dialectOf({ software, fields }: Header, entry: string): Dialect {
  if (/\bx-edge-/.test(fields) || (software === '' && entry.includes('\t'))) return CLOUDFRONT
  return software === '' || /Internet Information S|\bIIS\b|HTTP API/.test(software) ? IIS : STANDARD
}

const QUOTED_OR_BARE = /"[^"]*(?:""[^"]*){0,256}"(?![^ ])|[^ ]+/g

function unquoted(value: string): string {
  const isQuoted = value.length > 1 && value[0] === '"' && value.endsWith('"')
  return isQuoted ? value.slice(1, -1).replaceAll('""', '"') : value
}

/** An entry's values. There should be `count` of them. */
export function valuesOf(entry: string, { separator }: Dialect, count: number): string[] {
  const cut = separator ?? (entry.includes('\t') ? '\t' : undefined)
  const values = cut ? entry.split(cut) : []
  if (cut && entry.endsWith(' ')) values[values.length - 1] = values[values.length - 1].trimEnd()
  if (values.length === count + 1 && values[count] === '') values.pop()
  if (values.length === count) return separator === ' ' ? values : values.map(unquoted)
  return entry.includes('\t') ? values : (entry.match(QUOTED_OR_BARE) ?? []).map(unquoted)
}
