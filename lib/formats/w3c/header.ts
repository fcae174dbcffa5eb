// The directives of a W3C extended log: lines that begin with #, and say how to read the entries below them.

import { isUtf8 } from 'node:buffer'

/** What the directives so far have said. Each is empty until one gives it. */
export interface Header {
  readonly software: string
  /** Separated by single spaces. */
  readonly fields: string
  /** The day of entries that have only a time. */
  readonly date: string
}

/** The header of a file's first entry, and where that entry starts. */
export interface Opening {
  readonly header: Header
  readonly entryAt: number
}

export const HASH = 0x23
/** A file's opening directives must end within this, or it is not split. */
export const OPENING_BYTES = 16 << 10

/** Files that were joined have their byte order marks in the middle. */
export const isDirective = (line: string) => /^\uFEFF?#/.test(line)
/** IIS fills the rest of an open file with NULs. */
export const isBlank = (line: string) => /^[\s\0]*$/.test(line)

export function headerWith(fields = ''): Header {
  return withDirective(
    { software: '', fields: '', date: '' },
    `#Fields: ${fields.replace(/^\s*#Fields:|,/gi, ' ')}`,
  )
}

/** The header after one more directive. It is the same object if nothing has changed. */
export function withDirective(header: Header, line: string): Header {
  const [, name = '', rest = ''] = /^\uFEFF?#(software|fields|date):(.*)/is.exec(line) ?? []
  const value = rest.trim().replace(/\s+/g, ' ')
  const changed = (next: Header) => (areSame(next, header) ? header : next)
  switch (name.toLowerCase()) {
    case 'software':
      return changed({ ...header, software: value })
    case 'date':
      return changed({ ...header, date: value.split(' ')[0] })
    case 'fields':
      return changed({ ...header, fields: value, date: hasDates(value) ? '' : header.date })
    default:
      return header
  }
}

export function hasDates(fields: string): boolean {
  return /(?:^| )date(?: |$)/i.test(fields)
}

export function areSame(one: Header, other: Header): boolean {
  return one.software === other.software && one.fields === other.fields && one.date === other.date
}

/** Undefined if no entry starts within `head`. */
export function openingOf(head: Buffer, given: Header): Opening | undefined {
  let header = given
  for (const { 0: latin1, index } of head.toString('latin1', 0, OPENING_BYTES).matchAll(/[^\r\n]+/g)) {
    const bytes = Buffer.from(latin1, 'latin1')
    const line = bytes.toString()
    if (!isDirective(line) && !isBlank(line)) return { header, entryAt: index }
    if (isUtf8(bytes)) header = withDirective(header, line)
  }
  return undefined
}
