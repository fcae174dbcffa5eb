// Refuses a lookup in which no record's key is of a kind that its table has, since nothing could match.
// The first records and rows nearly always show that one is. Only if they do not is the rest of both searched.

import { UsageError } from '../../base/errors.js'
import { collectGarbage } from '../../base/gc.js'
import type { Counters } from '../../base/metrics.js'
import { describe, printable } from '../../base/text.js'
import { countOf } from '../../input/bulk-batch.js'
import { tableRoomBytes } from '../../workers/memory-plan.js'
import { keySearchSource, scanDefinitionOf } from '../code/job-source.js'
import { batchesBeforeJob, type SearchHooks } from '../field-search.js'
import type { Lookup } from '../plan/lookups.js'
import type { Plan } from '../plan/plan.js'
import type { Preview } from '../preview.js'
import { Clock } from '../runtime/clock.js'
import type { Kind } from '../runtime/kinds.js'
import { canMatch, KEY_SEEN, kindOfKey } from '../runtime/lookup/key-search.js'
import { loadTables } from '../runtime/lookup/lookup.js'
import { Table } from '../runtime/lookup/table.js'
import { Scan } from '../runtime/scan.js'
import { type ScanDefinition, widen } from '../runtime/scan-step.js'
import { Spelling } from '../runtime/spelling.js'

const FIRST_ROWS = 1000

const IN_WORDS: Record<Kind, string> = {
  number: 'a number',
  time: 'a time',
  text: 'text',
  boolean: 'a boolean',
  list: 'a list',
  object: 'an object',
}

/** An example of each kind. */
type Kinds = Map<Kind, unknown>

export async function assertKeysCanMatch(
  plan: Plan,
  preview: Preview,
  runJob: SearchHooks['runJob'],
): Promise<void> {
  for (const [at, lookup] of plan.lookups.entries()) {
    const keys = new KeySurvey(plan, at, preview)
    if (await keys.mayMatch(FIRST_ROWS, 1)) continue
    const mayMatch = await keys.mayMatch(Infinity, batchesBeforeJob(preview))
    collectGarbage('all') // of the tables, before the workers need the memory
    if (mayMatch) continue
    if (keys.hasUnreadRecords) {
      const source = keySearchSource(plan, at, [...keys.ofTable.keys()])
      const hasSeen = (counters: Counters) => counters[KEY_SEEN] > 0
      if (hasSeen(await runJob(source, hasSeen, plan.sideFiles))) continue
    }
    throw neverMatch(lookup, keys)
  }
}

function neverMatch({ name, recordSide, tableSide }: Lookup, { ofRecords, ofTable }: KeySurvey): UsageError {
  const told = (side: string, kinds: Kinds) =>
    `${printable(side)} is ${Array.from(kinds, ([kind, key]) => `${IN_WORDS[kind]}, such as ${describe(key)}`).join(', or ')}`
  const advice = ofRecords.has('list')
    ? `To look up each element, add --unnest '${printable(recordSide)} as item' and match item.`
    : 'Match other fields, or convert one side, as in parseInt(x), date(x) or "id-" + x.'
  return new UsageError(
    `--lookup ${name}: the keys can never match. ${told(recordSide, ofRecords)}, but ${told(tableSide, ofTable)}. ${advice}`,
  )
}

/** The kinds on each side of one lookup. */
class KeySurvey {
  readonly ofRecords: Kinds = new Map()
  readonly ofTable: Kinds = new Map()
  hasUnreadRecords = false
  private readonly spelling: Spelling
  private readonly definition: ScanDefinition

  constructor(
    plan: Plan,
    private readonly at: number,
    private readonly preview: Preview,
  ) {
    this.spelling = new Spelling(new Clock(plan.times))
    this.definition = scanDefinitionOf(plan)
  }

  /** Judges by so many rows of each table, and batches of the input. A side with no keys is no mistake. */
  async mayMatch(mostRows: number, mostBatches: number): Promise<boolean> {
    const { definition, spelling, preview, at, ofRecords, ofTable } = this
    const { lookups = [] } = definition
    const { name, table, on } = lookups[at]
    const settings = { ...preview.settings, sideFiles: {} }
    let rows = 0
    let hasTimes = false
    await new Table(name, table, spelling, settings).findRow(({ key }) => {
      hasTimes ||= key instanceof Date
      this.note(ofTable, key)
      return ++rows === mostRows
    })
    // Beside times, any key is read as one. The job says what is wrong with keys that are lists or objects.
    if (ofTable.size === 0 || hasTimes || ofTable.has('list') || ofTable.has('object')) return true

    const roomBytes = tableRoomBytes(preview.settings.memoryBytes)
    const earlier = await loadTables(lookups.slice(0, at), spelling, settings, { roomBytes, mostRows })
    const scan = new Scan(spelling, definition)
    const hasMatch = () => [...ofRecords.keys()].some((kind) => canMatch(kind, ofTable.keys()))
    let batches = 0
    for (const file of preview.files) {
      const record = scan.recordOfFile(file.name)
      const visit = widen(record, definition, earlier).reduceRight(
        (next, unnest) => () => unnest.forEach(next),
        () => this.note(ofRecords, on(record.fields, record)),
      )
      for await (const batch of preview.wholeBatches(file, scan.format)) {
        for (record.row of record.enter(batch).subarray(0, Math.min(mostRows, countOf(batch))))
          passingOverErrors(visit)
        this.hasUnreadRecords = ++batches === mostBatches
        if (hasMatch() || this.hasUnreadRecords) return hasMatch() || ofRecords.size === 0
      }
    }
    // Other keys may be in what could not be read, or in what a slow pipe has yet to give.
    return ofRecords.size === 0 || preview.error !== undefined || preview.isCutShort
  }

  private note(kinds: Kinds, key: unknown): void {
    const kind = kindOfKey(key, this.spelling)
    if (kind && !kinds.has(kind)) kinds.set(kind, key)
  }
}

function passingOverErrors(visit: () => void): void {
  try {
    visit()
  } catch {
    // It is a bad record, which the job will report if it gets as far as using its key.
  }
}
