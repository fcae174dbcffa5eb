// The kind of a value, as a query takes it. Text is of the kind that it spells.

import { RiffleError } from '../../base/errors.js'
import { spell } from '../../base/message.js'
import { isTime, type Spelling } from './spelling.js'
import { absent, type ValueSource } from './values.js'

export type Kind = 'number' | 'time' | 'text' | 'boolean' | 'list' | 'object'

/** Undefined if the value is absent. `onDoubt` is given the flag that text needs, if it could be read in two ways. */
export function kindOf(
  value: unknown,
  spelling: Spelling,
  name = '',
  source?: ValueSource,
  onDoubt?: (flag: string) => void,
): Kind | undefined {
  if (absent(value)) return undefined
  if (typeof value === 'object')
    return value instanceof Date ? 'time' : Array.isArray(value) ? 'list' : 'object'
  if (typeof value !== 'string') return typeof value === 'boolean' ? 'boolean' : 'number'
  if (/^(?:true|false)$/i.test(value)) return 'boolean'
  try {
    const spelled = spelling.ordered(value, name, source)
    return typeof spelled === 'string' ? 'text' : isTime(spelled) ? 'time' : 'number'
  } catch (error) {
    if (!(error instanceof RiffleError)) throw error
    const asked = [error.parts].flat().find((part) => typeof part !== 'string')
    if (asked) onDoubt?.(spell([{ option: asked.option }], 'query'))
    return asked?.option === 'decimal' ? 'number' : 'time'
  }
}
