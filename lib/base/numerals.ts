// Numerals that have more digits than a float: their exact values, and the order of those that share a float.

export const INTEGER = /^[-+]?\d+$/
const NUMERAL = /^([-+]?\d+)(?:\.(\d+))?(?:e([-+]?\d{1,3}))?$/
/** Digits further after the point than this do not count. */
const SCALE = 160
/** Shorter numerals that differ have different floats. */
const LEAST_LONG_LENGTH = 16

/** A bigint if a float would round it to another whole number. */
export function numberOfNumeral(numeral: string): number | bigint {
  const number = Number(numeral)
  return Math.abs(number) > Number.MAX_SAFE_INTEGER && INTEGER.test(numeral) ? BigInt(numeral) : number
}

export const isLong = (numeral: string) => numeral.length >= LEAST_LONG_LENGTH

function unitsOf(numeral: string): bigint | undefined {
  const [, whole, fraction = '', exponent = 0] = NUMERAL.exec(numeral) ?? []
  const shift = SCALE + Number(exponent) - fraction.length
  if (whole === undefined) return undefined
  return shift < 0
    ? BigInt(whole + fraction) / 10n ** BigInt(-shift)
    : BigInt(whole + fraction) * 10n ** BigInt(shift)
}

/** `a - b` in very small units, for two whose nearest float is the same. It is 0 if either is no plain numeral. */
export function excessOver(a: string, b: string): bigint {
  if (!isLong(a) && !isLong(b)) return 0n
  const [x, y] = [unitsOf(a), unitsOf(b)]
  return x === undefined || y === undefined ? 0n : x - y
}
