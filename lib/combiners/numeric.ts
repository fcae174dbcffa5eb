import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'

/** A value as a number. A string or NaN would spoil its key's result without a word, so `combiner` refuses it. */
export function numberFor(combiner: string, value: unknown): number {
  if (typeof value === 'number' && !Number.isNaN(value)) return value
  if (typeof value === 'bigint') return Number(value)
  throw new RiffleError(`${combiner} cannot take ${describe(value)}. Emit a number or a bigint.`)
}
