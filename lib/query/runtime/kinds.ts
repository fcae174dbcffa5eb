// The kind of a value, as a query takes it. Text is of the kind that it spells.

import { RiffleError } from '../../base/errors.js'
import { Spelled } from '../../bytes/spelled.js'
import type { Spelling } from './spelling.js'
import { absent, type ValueSource } from './values.js'

export type Kind = 'number' | 'time' | 'text' | 'boolean' | 'list' | 'object'

/** Undefined if the value is absent. */
export function kindOf(
  value: unknown,
  spelling: Spelling,
  name = '',
  source?: ValueSource,
): Kind | undefined {
  if (absent(value)) return undefined
  if (typeof value === 'string') return kindOfText(value, spelling, name, source)
  if (typeof value === 'boolean') return 'boolean'
  if (typeof value !== 'object') return 'number'
  return value instanceof Date ? 'time' : Array.isArray(value) ? 'list' : 'object'
}

function kindOfText(text: string, spelling: Spelling, name: string, source?: ValueSource): Kind {
  if (/^(?:true|false)$/i.test(text)) return 'boolean'
  try {
    const spelled = spelling.ordered(text, name, source)
    return typeof spelled === 'string'
      ? 'text'
      : spelled instanceof Spelled && spelled.isTime
        ? 'time'
        : 'number'
  } catch (error) {
    if (!(error instanceof RiffleError)) throw error
    // It could be read in two ways, which an option decides.
    return /^\s*[-+]?\d+[.,]\d+\s*$/.test(text) ? 'number' : 'time'
  }
}
