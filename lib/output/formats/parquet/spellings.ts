// Numerals, dates and times in the strict spellings that a column takes as text, and gives back.

const NUMERAL = /^([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d{1,3}))?$/i
const DATE = /^\d{4}-\d\d-\d\d$/
const TIME = /^(\d{4}-\d\d-\d\d)(T(?:[01]\d|2[0-3]):\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[-+]\d\d:\d\d)$/
const NS_PER_MS = 1_000_000n

/** The digits on each side of a numeral's point, with no leading zeros. */
export function digitsOf(numeral: string): { sign: string; whole: string; fraction: string } | undefined {
  const match = NUMERAL.exec(numeral)
  if (!match) return undefined
  const [, sign, before, after = '', exponent = '0'] = match
  const point = before.length + Number(exponent)
  const digits = point < 0 ? '0'.repeat(-point) + before + after : (before + after).padEnd(point, '0')
  const split = Math.max(0, point)
  return { sign, whole: digits.slice(0, split).replace(/^0+/, ''), fraction: digits.slice(split) }
}

/** Of a Date, or of a day such as `2024-01-31`. NaN for anything else. */
export function epochMsOf(value: unknown): number {
  if (value instanceof Date) return value.getTime()
  if (typeof value !== 'string' || !DATE.test(value)) return Number.NaN
  const date = new Date(value)
  // V8 takes 30 February for a day in March.
  return date.getUTCDate() === Number(value.slice(-2)) ? date.getTime() : Number.NaN
}

/** The nanoseconds since 1970 of a Date, or of an ISO time with its offset. */
export function instantOf(value: unknown): bigint | undefined {
  if (value instanceof Date)
    return Number.isNaN(value.getTime()) ? undefined : BigInt(value.getTime()) * NS_PER_MS
  const [, day, time, fraction = '', offset] = (typeof value === 'string' && TIME.exec(value)) || []
  const ms = Number.isNaN(epochMsOf(day)) ? Number.NaN : Date.parse(day + time + offset)
  return Number.isNaN(ms) ? undefined : BigInt(ms) * NS_PER_MS + BigInt(fraction.padEnd(9, '0'))
}
