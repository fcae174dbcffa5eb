// What a compiled query calls, besides the ordinary public API.

import * as aggregates from './aggregates.js'
import { compute, plus } from './arithmetic.js'
import { clock } from './clock.js'
import { columns } from './columns.js'
import * as inputs from './inputs.js'
import { toRows } from './to-rows.js'
import { absent, counts, finite, key, natural, number, own, present, textKey, truth } from './values.js'

/** The functions used by the job files that `riffle query --explain` prints, for one time zone. UTC by default. */
export function queryKit(timeZone?: string) {
  const { iso, ...times } = clock(timeZone)
  const values = { absent, compute, counts, finite, key, natural, number, own, plus, present, textKey, truth }
  return { ...values, ...times, ...aggregates, ...inputs, columns, toRows: toRows.bind(null, iso) }
}
