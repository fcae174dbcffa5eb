// Classes of ASCII characters, as bits, and the matching that the other files of pattern() share.

export const DIGIT = 1
export const SMALL = 2
export const CAPITAL = 4
/** A letter after f. */
export const NOT_HEX = 8
export const LETTER = SMALL | CAPITAL

/** Latin, Greek and Cyrillic letters, for a character class. Unicode's properties are slow to load. */
export const LETTERS = String.raw`A-Za-z\u00c0-\u024f\u0370-\u052f\u1e00-\u1fff`

const MEMBERS = [
  [DIGIT, /\d/],
  [SMALL, /[a-z]/],
  [CAPITAL, /[A-Z]/],
  [NOT_HEX, /[g-z]/i],
] as const

const CLASSES = new Uint8Array(128).map((_, code) =>
  MEMBERS.reduce((bits, [bit, members]) => (members.test(String.fromCharCode(code)) ? bits | bit : bits), 0),
)

/** 0 for any other character, and beyond the text. */
export function classAt(text: string, at: number): number {
  if (at < 0 || at >= text.length) return 0
  const code = text.charCodeAt(at)
  return code < 128 ? CLASSES[code] : 0
}

/** Where a sticky regular expression's match at `at` ends, or 0 if there is none. */
export function endOf(regex: RegExp, text: string, at: number): number {
  regex.lastIndex = at
  return regex.test(text) ? regex.lastIndex : 0
}
