// Exact sums of decimals, and of floats among them.

import { EXACT_UNITS, POWERS_OF_TEN, scaleOf } from '../../../base/decimal-scale.js'
import { numberOfNumeral } from '../../../base/numerals.js'
import { Spelled } from '../../../bytes/spelled.js'
import { MAX_DIGITS } from '../../../kernel/constants.js'
import {
  addTotals,
  multiplied,
  nearestQuotient,
  type Total,
  wholeOfTotal,
} from '../../../shuffle/exact-sum.js'
import type { Numeric } from '../values.js'

/** With more digits after the point than this, a float may print with an exponent. */
const PLAIN_SCALE = 6

/** Undefined for a numeral with an exponent. */
export function decimalParts(numeral: string) {
  const [, sign, whole, fraction = ''] = /^([-+]?)(\d*)(?:\.(\d*))?$/.exec(numeral) ?? []
  return whole === undefined ? undefined : { sign: sign === '-' ? -1 : 1, whole, fraction }
}

export class DecimalSum {
  /** The decimals' sum is this many of ten to the minus `scale`. */
  private units: Numeric = 0
  private scale = 0
  private floats: Total | undefined = undefined

  reset(): void {
    this.units = 0
    this.scale = 0
    this.floats = undefined
  }

  /** `units` is whole. */
  addUnits(units: Total, scale: number): void {
    const common = Math.max(scale, this.scale)
    if (typeof units === 'number' && typeof this.units === 'number') {
      const mine = this.units * POWERS_OF_TEN[common - this.scale]
      const added = units * POWERS_OF_TEN[common - scale]
      if (Math.abs(mine) + Math.abs(added) < EXACT_UNITS && common <= MAX_DIGITS) {
        this.units = mine + added
        this.scale = common
        return
      }
    }
    this.units = BigInt(this.units) * tenTo(common - this.scale) + wholeOfTotal(units) * tenTo(common - scale)
    this.scale = common
  }

  addFloats(total: Total): void {
    this.floats = this.floats === undefined ? total : addTotals(this.floats, total)
  }

  /** A numeral with no exponent, some number of times. */
  addNumeral(numeral: string, times: number): void {
    const { sign, whole, fraction } = decimalParts(numeral) as NonNullable<ReturnType<typeof decimalParts>>
    this.addUnits(BigInt(sign * times) * BigInt(whole + fraction), fraction.length)
  }

  addNumber(value: Numeric): void {
    const scale = typeof value === 'bigint' ? 0 : scaleOf(value)
    if (scale === undefined) this.addFloats(value)
    else this.addUnits(scale === 0 ? value : Math.round(Number(value) * POWERS_OF_TEN[scale]), scale)
  }

  /** Exact, unless a float was added. A decimal that is too long for a float keeps its digits as text. */
  total(): Numeric | Spelled {
    const { units, scale } = this
    if (this.floats !== undefined) return this.dividedBy(1)
    if (typeof units === 'number' && scale <= PLAIN_SCALE) return units / POWERS_OF_TEN[scale]
    const digits = String(units < 0 ? -units : units).padStart(scale + 1, '0')
    const point = digits.length - scale
    let end = digits.length
    while (end > point && digits[end - 1] === '0') end--
    const numeral = `${units < 0 ? '-' : ''}${digits.slice(0, point)}${end > point ? '.' : ''}${digits.slice(point, end)}`
    const found = numberOfNumeral(numeral)
    return String(found) === numeral ? found : new Spelled(Number(found), numeral)
  }

  /** Rounded once. */
  dividedBy(count: number): number {
    const { units, scale, floats } = this
    if (typeof floats === 'number' && !Number.isFinite(floats)) return floats
    const divisor = count * POWERS_OF_TEN[scale]
    if (typeof units === 'number' && floats === undefined && Number.isSafeInteger(divisor))
      return units / divisor
    const all = addTotals(multiplied(floats ?? 0, tenTo(scale)), BigInt(units))
    return nearestQuotient(all, BigInt(count) * tenTo(scale))
  }
}

const tenTo = (power: number) => 10n ** BigInt(power)
