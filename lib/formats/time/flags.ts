// The options of a query that say what a time leaves out. They go with any format, since any text may spell a time.

import { parseCount } from '../../base/units.js'
import type { FormatFlag, FormatRequest } from '../descriptor.js'
import { DATE_ORDERS } from './grammar.js'
import type { TimeOptions } from './reader.js'

export const TIME_FLAGS: Record<string, FormatFlag> = {
  '--date-order': { value: '<order>', help: 'what 01/02/2024 means', choices: DATE_ORDERS },
  '--year': { value: '<year>', help: "of times that have none (default: by the file's date)" },
}

export function timeOptionsOf({ flags, timeZone }: FormatRequest): TimeOptions {
  const year = flags['--year']
  return {
    timeZone,
    dateOrder: DATE_ORDERS.find((order) => order === flags['--date-order']),
    year: year === undefined ? undefined : parseCount('--year', year, 1970, 9999),
  }
}
