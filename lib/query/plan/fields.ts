// The fields that a query names, and the code that reads each from `record`.

import { UsageError } from '../../base/errors.js'
import { sampleOf } from '../../base/text.js'
import { IDENTIFIER, quote } from '../code/literals.js'
import type { Term } from '../code/terms.js'
import type { QueryFormat } from '../formats.js'

const NAMES_SHOWN = 60

export function noSuchField(name: string, found: readonly string[]): UsageError {
  const shown =
    found.slice(0, NAMES_SHOWN).map(sampleOf).join(', ') + (found.length > NAMES_SHOWN ? ', …' : '')
  return new UsageError(
    `No record has a field "${sampleOf(name)}". The fields found are: ${shown || 'none'}.`,
  )
}

function access(object: string, name: string, mayBeNull: boolean): string {
  if (name in Object.prototype) return `own(${object}, ${quote(name)})`
  if (IDENTIFIER.test(name)) return `${object}${mayBeNull ? '?.' : '.'}${name}`
  return `${object}${mayBeNull ? '?.' : ''}[${quote(name)}]`
}

/** Records which fields a query reads, so that nothing else need be parsed. */
export class Fields {
  /** Each field's path of names, by its dotted name. */
  readonly paths = new Map<string, readonly string[]>()
  /** Whether the query uses the record as a whole. */
  usesWhole = false
  readonly isText: boolean

  constructor(readonly format: QueryFormat) {
    this.isText = format.shape === 'text' || format.shape === 'table'
  }

  /** A name and the members after it, as in `user.id`. It may begin with `r` or `line`. */
  read([first, ...rest]: readonly string[]): Term {
    if (first === 'line' && rest.length === 0)
      return { code: this.format.shape === 'line' ? 'record' : 'task.text', type: 'string', name: 'line' }
    const path = first === 'r' ? rest : [first, ...rest]
    if (path.length > 0) return this.field(path)
    this.usesWhole = true
    return { code: 'record', type: 'any', name: 'r' }
  }

  private field(path: readonly string[]): Term {
    const { shape, types } = this.format
    const name = path.join('.')
    const nested = (from: string, names: readonly string[]) =>
      names.reduce((code, next) => access(code, next, true), from)
    if (types) {
      if (!types.has(path[0])) throw noSuchField(path[0], [...types.keys(), 'line'])
      this.paths.set(path[0], [path[0]])
      if (shape === 'line') return { code: 'timeIn(record)', type: 'date', name }
      const type = path.length > 1 ? 'any' : (types.get(name) ?? 'any')
      return { code: nested(access('record', path[0], false), path.slice(1)), type, name }
    }
    this.paths.set(name, path)
    const column = shape === 'table' ? name : undefined
    if (this.isText) return { code: access('record', name, false), type: 'any', name, column }
    // Many loggers write { "user.id": 1 } for { "user": { "id": 1 } }.
    const member = nested('record', path)
    const code = path.length > 1 ? `(${member} ?? ${access('record', name, true)})` : member
    return { code, type: 'any', name }
  }
}
