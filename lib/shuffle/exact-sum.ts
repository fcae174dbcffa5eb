// Sums with no rounding on the way, so that the result is the same in any order and any grouping.
// A total takes the cheapest of four forms that holds it, and all of them can be spilled.

/** Floats whose bits do not overlap, and that add up to the total (Shewchuk, 1997). Any may be zero. */
type Expansion = number[]

/** For floats that could overflow, or that meet a bigint: the total in units of the smallest float. */
interface Scaled {
  readonly units: bigint
  readonly hasBigint: boolean
}

/** An exact sum. A number or a bigint is a total of one term. */
export type Total = number | bigint | Expansion | Scaled

const UNIT_BITS = 1074n
const MANTISSA_BITS = 53
/** No realistic number of floats below this can overflow when added. */
const SAFE_MAGNITUDE = 2 ** 900

/** It may change `a`. */
export function addTotals(a: Total, b: Total): Total {
  if (typeof a === 'number' && typeof b === 'number') {
    const sum = a + b
    if (sum - a === b && sum - b === a) return sum
  }
  if (fitsExpansion(a) && fitsExpansion(b)) {
    const parts = typeof a === 'number' ? [a] : a
    if (typeof b === 'number') grow(parts, b)
    else for (const part of b) grow(parts, part)
    return parts
  }
  const unbounded = unboundedIn(a) + unboundedIn(b)
  if (unbounded !== 0) return unbounded
  if (isWhole(a) && isWhole(b) && (hasBigint(a) || hasBigint(b))) return BigInt(a) + BigInt(b)
  return { units: unitsIn(a) + unitsIn(b), hasBigint: hasBigint(a) || hasBigint(b) }
}

/** A bigint if one was added and the total is whole. Otherwise the nearest number. */
export function valueOfTotal(total: Total): number | bigint {
  if (typeof total !== 'object') return total
  if (Array.isArray(total)) return total.length === 2 ? total[0] + total[1] : nearestQuotient(total, 1)
  const whole = total.units >> UNIT_BITS
  return total.hasBigint && whole << UNIT_BITS === total.units ? whole : nearestQuotient(total, 1)
}

/** A finite total times a whole number. */
export function multiplied(total: Total, factor: bigint): Total {
  return { units: unitsIn(total) * factor, hasBigint: false }
}

/** A total of whole numbers. */
export function wholeOfTotal(total: Total): bigint {
  return typeof total === 'object' ? unitsIn(total) >> UNIT_BITS : BigInt(total)
}

/** The number nearest to `total / divisor`, or the even one of two. */
export function nearestQuotient(total: Total, divisor: number | bigint): number {
  if (typeof total === 'number' && typeof divisor === 'number') return total / divisor
  const units = unitsIn(total)
  // Two more bits: a half, and whether anything lies below that.
  const dividend = (units < 0n ? -units : units) << 2n
  const quotient = (dividend / BigInt(divisor)) | BigInt(dividend % BigInt(divisor) > 0n)
  const droppedBits = BigInt(Math.max(2, quotient.toString(2).length - MANTISSA_BITS))
  const isOdd = (quotient >> droppedBits) & 1n
  const mantissa = (quotient + (1n << (droppedBits - 1n)) - 1n + isOdd) >> droppedBits
  return (units < 0n ? -1 : 1) * Number(mantissa) * 2 ** Number(droppedBits - 2n - UNIT_BITS)
}

/** Adds a float to each part in turn, keeping what each addition rounds away. */
function grow(parts: Expansion, addend: number): void {
  let carry = addend
  let kept = 0
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index]
    const sum = carry + part
    const taken = sum - carry
    const lost = carry - (sum - taken) + (part - taken)
    parts[index] = 0
    if (lost !== 0) parts[kept++] = lost
    carry = sum
  }
  parts[kept] = carry
}

function fitsExpansion(total: Total): total is number | Expansion {
  return typeof total === 'number' ? Math.abs(total) < SAFE_MAGNITUDE : Array.isArray(total)
}

/** An infinity or NaN, which no finite total can change. Otherwise 0. */
function unboundedIn(total: Total): number {
  return typeof total === 'number' && !Number.isFinite(total) ? total : 0
}

function isWhole(total: Total): total is number | bigint {
  return typeof total === 'bigint' || Number.isInteger(total)
}

function hasBigint(total: Total): boolean {
  return typeof total === 'bigint' || (total as Partial<Scaled>).hasBigint === true
}

const float = new DataView(new ArrayBuffer(8))

function unitsIn(total: Total): bigint {
  if (typeof total === 'bigint') return total << UNIT_BITS
  if (Array.isArray(total)) return total.reduce((units: bigint, part) => units + unitsIn(part), 0n)
  if (typeof total === 'object') return total.units
  float.setFloat64(0, Math.abs(total))
  const bits = float.getBigUint64(0)
  const exponent = bits >> 52n
  const units = exponent === 0n ? bits : (BigInt.asUintN(52, bits) | (1n << 52n)) << (exponent - 1n)
  return total < 0 ? -units : units
}
