// Values as source code. Whatever comes from a file or an option enters a job's code only through these.

import { printable } from '../../base/text.js'

/** A name that can follow a dot. */
export const IDENTIFIER = /^[A-Za-z_$][\w$]*$/

/** Text as a string literal. */
export function quote(text: string): string {
  return `'${printable(text.toWellFormed().replace(/['\\]/g, '\\$&'))}'`
}

/** Plain data or a RegExp. Properties that are undefined are left out. */
export function literal(value: unknown): string {
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value === 'string') return quote(value)
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`
  if (typeof value !== 'object' || value === null || value instanceof RegExp) return String(value)
  const properties = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([name, member]) => `${IDENTIFIER.test(name) ? name : quote(name)}: ${literal(member)}`)
  return properties.length > 0 ? `{ ${properties.join(', ')} }` : '{}'
}

/** A call with literal arguments. An empty object of options at the end is left out. */
export function callCode(name: string, ...args: unknown[]): string {
  const codes = args.map(literal)
  if (codes.at(-1) === '{}') codes.pop()
  return `${name}(${codes.join(', ')})`
}

export const tuple = (codes: readonly string[]) => `[${codes.join(', ')}]`
export const indented = (lines: readonly string[]) => lines.map((line) => `  ${line}`)
export const method = (head: string, body: readonly string[]) => [`${head} {`, ...indented(body), '},']
