// JSON and logfmt among lines of plain text. kernel/fields/container-message.ts must tell the same kinds apart.

import { parseExactJson } from './exact-json.js'
import { closingQuote } from './log-text.js'
import { logfmtParser } from './logfmt.js'

type Fields = Record<string, unknown>

const KEY = String.raw`[A-Za-z_@][\w.@/-]*=`
const OPENS_AS_OBJECT = /^[ \t]*\{\s*["}]/
const FIRST_KEY = new RegExp(`^${KEY}`)
const WORD = /[^\0- ]*/y
const SECOND_KEY = new RegExp(String.raw`[ \t]+(?:${KEY}|"[^"]*"=)`, 'y')

/** Whether its first two words are pairs, or its only word is. Prose, as in `x=1 is too small`, fails this. */
function opensAsLogfmt(text: string): boolean {
  const start = FIRST_KEY.exec(text)?.[0].length
  if (start === undefined) return false
  WORD.lastIndex = start
  const end =
    text[start] === '"' ? closingQuote(text, start + 1) + 1 : start + (WORD.exec(text)?.[0].length ?? 0)
  // Base 64 ends in one or two of the sign.
  if (end === text.trimEnd().length) return end > start && text[start] !== '='
  SECOND_KEY.lastIndex = end
  return SECOND_KEY.test(text)
}

/** Returns a function that gives the fields of a JSON object or of logfmt, and undefined for plain text. */
export function structureParser(): (text: string) => Fields | undefined {
  const parseLogfmt = logfmtParser()
  return (text) => {
    try {
      if (OPENS_AS_OBJECT.test(text)) return parseExactJson(text) as Fields
      return opensAsLogfmt(text) ? parseLogfmt(text) : undefined
    } catch {
      return undefined
    }
  }
}
