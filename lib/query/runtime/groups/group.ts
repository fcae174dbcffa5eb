// What a query's `map` adds to its record's group. An aggregate is known by its number. Most methods have a twin
// for a field, which works on the kernel's cell where it can.

import { POWERS_OF_TEN, scaleOf } from '../../../base/decimal-scale.js'
import { Spelled } from '../../../bytes/spelled.js'
import {
  CLF_FORM,
  COUNT_SLOT,
  DECIMAL_SLOT,
  FLOAT_FORM,
  FLOAT_SLOT,
  ISO_FORM,
  LOCAL_ISO_FORM,
  MAX_DIGITS,
  MAX_FOLD,
  MIN_FOLD,
  NUMBER_SLOT,
  PADDED_FORM,
  PLAIN_FORM,
  SCALE_BITS,
  SHORTEST_FORM,
  SUM_FOLD,
  TIME_SLOT,
  TIMES_SLOT,
} from '../../../kernel/constants.js'
import type { Emitter } from '../../../task/emitter.js'
import type { Field } from '../field.js'
import { isTime, type Ordered, type Quantity, type Spelling, sizeOf } from '../spelling.js'
import { absent, type Numeric, number, numeralIn, type ValueSource } from '../values.js'
import { decimalParts } from './decimal.js'
import { CHUNK_DIGITS, codeOf, MASKED_DIGIT, SCALES, SKETCHES } from './entry.js'
import { EntryWriter } from './entry-writer.js'
import { pickOf } from './picks.js'

const COUNT = codeOf(COUNT_SLOT, SUM_FOLD)
const TIMES = codeOf(TIMES_SLOT, SUM_FOLD)
const MAX_CHUNKED_DIGITS = 4 * CHUNK_DIGITS
const DATE_BYTES = '2024-01-31'.length
const [MINUS, ZERO, MASK] = Buffer.from(`-0${MASKED_DIGIT}`)
const AFTER_CLOCK = [...Buffer.from('Z+-')]

const isTimeForm = (form: number) => form >= ISO_FORM && form <= CLF_FORM

export class Group extends EntryWriter {
  /** The current record's time, for `first` and `last`. */
  time: number | undefined = undefined

  constructor(
    protected readonly spelling: Spelling,
    emitter: Emitter,
    isTuple: boolean,
  ) {
    super(emitter, isTuple)
  }

  count(aggregate: number, amount = 1): void {
    if (amount !== 0) this.add(aggregate, COUNT, amount)
  }

  /** Adds a value exactly, as the decimal that it is written as. */
  sum(aggregate: number, value: unknown, name: string, source?: ValueSource): boolean {
    const numeral = typeof value === 'string' ? numeralIn(value.trim(), name, source) : undefined
    if (typeof numeral === 'string') this.addNumeral(aggregate, numeral)
    else return this.addNumber(aggregate, number(value, name, source))
    return true
  }

  sumField(aggregate: number, field: Field): boolean {
    const form = field.form()
    if (form < SHORTEST_FORM) return this.sum(aggregate, field.value(), field.name, field)
    const value = field.column.number(field.cursor.row)
    if (form === FLOAT_FORM) this.add(aggregate, codeOf(FLOAT_SLOT, SUM_FOLD), value)
    else this.addDecimal(aggregate, value, form & SCALE_BITS)
    return true
  }

  /** Adds a result of arithmetic, as the float that it is. */
  sumComputed(aggregate: number, value: Numeric | undefined): boolean {
    if (typeof value !== 'number' || Number.isSafeInteger(value)) return this.addNumber(aggregate, value)
    this.add(aggregate, codeOf(FLOAT_SLOT, SUM_FOLD), value)
    return true
  }

  mean(aggregate: number, value: unknown, name: string, source?: ValueSource): void {
    const quantity = this.spelling.quantity(value, name, source)
    if (quantity === undefined) return
    const isText = typeof value === 'string' && !isTime(quantity)
    this.sum(aggregate, isText ? value : sizeOf(quantity), name, source)
    this.countQuantity(aggregate, quantity)
  }

  meanField(aggregate: number, field: Field): void {
    if (field.form() < SHORTEST_FORM) this.mean(aggregate, field.value(), field.name, field)
    else this.count(aggregate, Number(this.sumField(aggregate, field)))
  }

  meanComputed(aggregate: number, value: Numeric | undefined): void {
    this.count(aggregate, Number(this.sumComputed(aggregate, value)))
  }

  min(aggregate: number, value: Ordered | undefined): void {
    this.extreme(aggregate, MIN_FOLD, value)
  }

  minField(aggregate: number, field: Field): void {
    this.extremeField(aggregate, MIN_FOLD, field)
  }

  max(aggregate: number, value: Ordered | undefined): void {
    this.extreme(aggregate, MAX_FOLD, value)
  }

  maxField(aggregate: number, field: Field): void {
    this.extremeField(aggregate, MAX_FOLD, field)
  }

  distinct(aggregate: number, value: Ordered): void {
    if (value === null) return
    this.startValue(aggregate)
    this.by(value)
    this.endValue(SUM_FOLD, 1)
  }

  distinctField(aggregate: number, field: Field): void {
    if (field.form() < PLAIN_FORM) {
      this.distinct(aggregate, field.ordered())
      return
    }
    this.startValue(aggregate)
    this.byField(field)
    this.endValue(SUM_FOLD, 1)
  }

  percentiles(aggregate: number, value: Quantity | undefined): void {
    if (value === undefined) return
    this.countQuantity(aggregate, value)
    this.distinct(aggregate, sizeOf(value) as Numeric)
  }

  percentilesField(aggregate: number, field: Field): void {
    const form = field.form()
    if (isTimeForm(form)) this.add(aggregate, TIMES, 1)
    const scanned = isTimeForm(form) ? field.time() : form >= SHORTEST_FORM ? field.number() : undefined
    this.percentiles(aggregate, scanned ?? field.quantity())
  }

  approxDistinct(aggregate: number, value: Ordered): void {
    if (value !== null)
      this.addSketch(aggregate, { sketch: 'distinct', state: SKETCHES.distinct.start(value) })
  }

  approxPercentiles(aggregate: number, value: Quantity | undefined): void {
    if (value === undefined) return
    if (isTime(value)) this.add(aggregate, TIMES, 1)
    this.addSketch(aggregate, { sketch: 'quantiles', state: SKETCHES.quantiles.start(sizeOf(value)) })
  }

  first(aggregate: number, value: unknown, name: string, source?: ValueSource): void {
    this.offer(aggregate, false, value, name, source)
  }

  last(aggregate: number, value: unknown, name: string, source?: ValueSource): void {
    this.offer(aggregate, true, value, name, source)
  }

  /** Text takes along what it spells, since a reducer does not know its file's notation. */
  private offer(
    aggregate: number,
    isLast: boolean,
    value: unknown,
    name: string,
    source?: ValueSource,
  ): void {
    if (absent(value)) return
    const spelled = typeof value === 'string' && source ? this.spelling.ordered(value, name, source) : value
    this.offered.push([aggregate, pickOf(isLast, this.time, spelled instanceof Spelled ? spelled : value)])
  }

  private countQuantity(aggregate: number, value: Quantity): void {
    this.add(aggregate, COUNT, 1)
    if (typeof value === 'object' && isTime(value)) this.add(aggregate, TIMES, 1)
  }

  /** A float is taken as a decimal if it is the nearest to one of at most 15 digits. */
  private addNumber(aggregate: number, value: Numeric | undefined): boolean {
    if (value === undefined) return false
    const scale = typeof value === 'number' ? scaleOf(value) : undefined
    if (typeof value === 'bigint') this.addNumeral(aggregate, String(value))
    else if (scale === undefined) this.add(aggregate, codeOf(FLOAT_SLOT, SUM_FOLD), value)
    else this.addDecimal(aggregate, value, scale)
    return true
  }

  private addDecimal(aggregate: number, value: number, scale: number): void {
    const units = scale === 0 ? value : Math.round(value * POWERS_OF_TEN[scale])
    this.add(aggregate, codeOf(DECIMAL_SLOT + scale, SUM_FOLD), units)
  }

  private addNumeral(aggregate: number, numeral: string): void {
    const parts = decimalParts(numeral)
    if (!parts) {
      this.addNumber(aggregate, Number(numeral))
    } else if (parts.whole.length + parts.fraction.length <= MAX_DIGITS) {
      this.addDecimal(aggregate, Number(numeral), parts.fraction.length)
    } else if (Math.max(parts.whole.length, parts.fraction.length) > MAX_CHUNKED_DIGITS) {
      this.distinct(aggregate, numeral)
    } else {
      const digits = parts.whole.padStart(MAX_CHUNKED_DIGITS, '0') + parts.fraction
      for (let at = 0; at < digits.length; at += CHUNK_DIGITS) {
        const units = parts.sign * Number(digits.slice(at, at + CHUNK_DIGITS).padEnd(CHUNK_DIGITS, '0'))
        const slot = DECIMAL_SLOT + SCALES.indexOf(at + CHUNK_DIGITS - MAX_CHUNKED_DIGITS)
        if (units !== 0) this.add(aggregate, codeOf(slot, SUM_FOLD), units)
      }
    }
  }

  private extreme(aggregate: number, fold: number, value: Ordered | undefined): void {
    // Adding zero turns -0 into 0.
    if (typeof value === 'number') this.add(aggregate, codeOf(NUMBER_SLOT, fold), value + 0)
    else if (value instanceof Date) this.add(aggregate, codeOf(TIME_SLOT, fold), value.getTime())
    else this.distinct(aggregate, value ?? null)
  }

  private extremeField(aggregate: number, fold: number, field: Field): void {
    const form = field.form()
    if (field.isBareNumber(form)) this.extreme(aggregate, fold, field.column.number(field.cursor.row))
    else if (form >= PADDED_FORM) this.extremeDigits(aggregate, fold, field, false)
    else if (form === ISO_FORM || (form === LOCAL_ISO_FORM && !this.isSkipped(field)))
      this.extremeDigits(aggregate, fold, field, true)
    else this.extreme(aggregate, fold, field.quantity())
  }

  /** A local time that never was lies later than its digits say. */
  private isSkipped({ column, cursor }: Field): boolean {
    return this.spelling.clock.skips(column.number(cursor.row))
  }

  /** Texts that differ only in the digits of their number, or of their clock, are ordered as those digits are. */
  private extremeDigits(aggregate: number, fold: number, field: Field, isIso: boolean): void {
    const { out } = this
    this.startValue(aggregate)
    const start = out.at + 1
    this.writeText(field)
    const { bytes } = out
    const end = out.at - 1
    const hasClock = isIso && end - start > DATE_BYTES
    let digits = 0
    for (let at = hasClock ? start + DATE_BYTES : start; at < end; at++) {
      const digit = bytes[at] - ZERO
      if (digit >= 0 && digit <= 9) {
        digits = 10 * digits + digit
        bytes[at] = MASK
      } else if (hasClock && AFTER_CLOCK.includes(bytes[at])) break
    }
    this.endValue(fold, bytes[start] === MINUS ? -digits : digits)
  }
}
