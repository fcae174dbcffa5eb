// Which floats stand for short decimals.

/** A float holds this many digits exactly. */
const MAX_DIGITS = 15

export const POWERS_OF_TEN = Float64Array.from({ length: MAX_DIGITS + 1 }, (_, power) => Number(`1e${power}`))

/** A float is the nearest to just one decimal whose units are below this, and prints as that. */
export const EXACT_UNITS = POWERS_OF_TEN[MAX_DIGITS]

/** How many digits after the point a float has, if it is a safe integer or a decimal of at most 15 digits. */
export function scaleOf(value: number): number | undefined {
  if (Number.isSafeInteger(value)) return 0
  for (let scale = 1; scale <= MAX_DIGITS; scale++) {
    const units = Math.round(value * POWERS_OF_TEN[scale])
    if (!(Math.abs(units) < EXACT_UNITS)) break
    if (units / POWERS_OF_TEN[scale] === value) return scale
  }
  return undefined
}
