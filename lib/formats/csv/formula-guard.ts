// Text that a spreadsheet would run is written with an apostrophe before it, and read without.
// Such text that already has apostrophes before it gets one more, so that every text comes back as it was.

const FORMULA = /^'*(?:[\t\r]|\s*[-=+@＝＋－＠])/
const NUMERIC = /^'*\s*(?:-|[-+][.,]?\d[\d.,]*(?:e[-+]?\d+)?%?)\s*$/i

const needsGuard = (text: string) => FORMULA.test(text) && !NUMERIC.test(text)

/** Text as a field that no spreadsheet will run. */
export function guarded(text: string): string {
  return needsGuard(text) ? `'${text}` : text
}

/** Undoes `guarded`. */
export function unguarded(field: string): string {
  return field[0] === "'" && needsGuard(field) ? field.slice(1) : field
}
