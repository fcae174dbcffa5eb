// Orders numerals that have more digits than a float, and so may share one.

const NUMERAL = /^([-+]?\d+)(?:\.(\d+))?(?:e([-+]?\d{1,3}))?$/
/** Digits further after the point than this do not count. */
const SCALE = 160
/** Shorter numerals that differ have different floats. */
const LEAST_LONG_LENGTH = 16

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
