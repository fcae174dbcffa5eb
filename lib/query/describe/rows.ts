// A field's tally, in words.

import { describe, printable } from '../../base/text.js'
import { cellText } from '../../output/cells.js'
import type { Clock } from '../runtime/clock.js'
import type { FieldTally, TalliedKind } from './census.js'
import type { Description } from './describe.js'

const MOST_EXAMPLE_CHARS = 200

export interface FieldRow {
  readonly field: string
  readonly kind: string
  /** Of the records, those in which it is not absent. */
  readonly share: number
  /** One for each kind, the commonest first. */
  readonly examples: readonly string[]
  readonly isTime: boolean
}

/** Only all is 100%, and only none is 0%. */
export function percent(share: number): string {
  if (share > 0 && share < 0.01) return '<1%'
  return share > 0.99 && share < 1 ? '>99%' : `${Math.round(100 * share)}%`
}

export function rowsOf({ census, timeFields, format, clock, sample }: Description): FieldRow[] {
  const isOfFolder = ({ name = '' }: FieldTally) => sample.preview.folders.all.includes(name)
  const quotesAreNews = format.shape === 'object' && !format.types
  return census.fields.map((tally) => {
    const isTime = timeFields.includes(tally)
    const kinds = kindsOf(tally)
    const present = kinds.reduce((total, { count }) => total + count, 0)
    const words = kinds.map(({ kind, count, example }) => {
      let word: string = kind
      if (kind === 'mark') word = JSON.stringify(example)
      else if (kind === 'number' && isTime) word = 'time (a number)'
      else if (kind === 'number' && quotesAreNews && typeof example === 'string' && !isOfFolder(tally))
        word = 'number (as text)'
      return kinds.length > 1 ? `${word} ${percent(count / present)}` : word
    })
    return {
      field: printable(tally.code),
      kind: (words.join(', ') || 'absent') + (tally.doubt ? `, needs ${tally.doubt}` : ''),
      share: present / census.records,
      examples: kinds.filter(({ kind }) => kind !== 'mark').map(({ example }) => exampleText(example, clock)),
      isTime,
    }
  })
}

/** A mark such as `N/A` stands for no value beside numbers or times, and is otherwise text. */
function kindsOf({ kinds }: FieldTally): { kind: TalliedKind; count: number; example: unknown }[] {
  const all = new Map(kinds)
  const marks = all.get('mark')
  if (marks && !all.has('number') && !all.has('time')) {
    const { count = 0, example = marks.example } = all.get('text') ?? {}
    all.set('text', { count: count + marks.count, example }).delete('mark')
  }
  return Array.from(all, ([kind, seen]) => ({ kind, ...seen })).sort((a, b) => b.count - a.count)
}

function exampleText(value: unknown, clock: Clock): string {
  let text: string
  try {
    text = value instanceof Date ? clock.iso(value) : cellText(value)
  } catch {
    text = describe(value) // it is nested too deeply for JSON
  }
  return (text.length > MOST_EXAMPLE_CHARS ? `${text.slice(0, MOST_EXAMPLE_CHARS)}…` : text).toWellFormed()
}
