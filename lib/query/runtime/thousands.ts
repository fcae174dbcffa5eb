// In some tables `1.234` is 1234. An output that has numbers would take it for a fraction, so it loses its point.
// Any other local numeral, such as `1,50`, is no number there, and stays as it was written.

import { Spelled } from '../../bytes/spelled.js'
import { isPlainObject } from '../../bytes/value-kinds.js'
import { badValue, CONTEXT, numeralIn, type ValueSource } from './values.js'

const MAY_BE_THOUSANDS = /^-?[1-9]\d{0,2}\.\d{3}$/

/** A table's cell, or each cell of its row. It throws if the table does not show what the point means. */
export function ungrouped(value: unknown, name: string, source?: ValueSource): unknown {
  if (isPlainObject(value)) return CONTEXT in value ? ungroupedRow(value) : value
  if (typeof value !== 'string' || !MAY_BE_THOUSANDS.test(value)) return value
  const numeral = numeralIn(value, name, source)
  if (typeof numeral === 'string') return Number(numeral) === Number(value) ? value : numeral
  if (numeral.isAmbiguous) throw badValue(value, name, numeral.reason)
  return value
}

function ungroupedRow(row: Record<string, unknown>): unknown {
  let result = row
  for (const name in row) {
    const cell = ungrouped(row[name], name, row)
    if (cell !== row[name]) result = { ...result, [name]: cell }
  }
  return result
}

/** A group's key or total, which has been read already. */
export function ungroupedTotal(value: unknown): unknown {
  const isThousands =
    value instanceof Spelled && MAY_BE_THOUSANDS.test(value.text) && Number(value.text) !== value.order
  return isThousands ? value.order : value
}
