// Counts the fields of some records, and the kinds of their values, as a query would read them.

import type { QueryBatch } from '../../formats/columns/offers.js'
import { columnNamed, looseName } from '../../formats/csv/header.js'
import { openingTimeText } from '../../formats/time/opening.js'
import type { QueryFormat } from '../formats.js'
import type { FolderNames } from '../path-names.js'
import { type Kind, kindOf } from '../runtime/kinds.js'
import { FILE_FIELD, pathValuesOf } from '../runtime/path-values.js'
import { LEAST_EPOCH } from '../runtime/record-time.js'
import { ScannedRecord } from '../runtime/scanned-record.js'
import type { Spelling } from '../runtime/spelling.js'
import { CONTEXT, isMark, own, type ValueContext, type ValueSource } from '../runtime/values.js'
import { columnCode, memberCode, pathCode } from './names.js'

const MOST_FIELDS = 2000
/** An object with more has data for its keys, such as ids. */
const MOST_NESTED_KEYS = 100
const MOST_DEPTH = 8
const MOST_KEY_CHARS = 200

/** A `mark` is text such as `-` or `N/A`. */
export type TalliedKind = Kind | 'mark'

export interface FieldTally {
  /** As a query writes it. */
  readonly code: string
  /** As the plan knows it. Absent within a list. */
  readonly name?: string
  readonly kinds: Map<TalliedKind, { count: number; readonly example: unknown }>
  /** The flag that some value needs, since it could be read in two ways. */
  doubt?: string
  /** Whether its first value is one that `--since` would take for a time. */
  holdsTime?: boolean
  lastRecord: number
}

/** A place in the records. Two may share a tally, as those of `{"a.b": 1}` and `{"a": {"b": 1}}` do. */
interface Branch {
  readonly tally: FieldTally
  /** Absent within a list. */
  readonly keys?: readonly string[]
  readonly members: Map<string, Branch>
  first?: Branch
}

export class Census {
  records = 0
  /** Whether there were too many fields to count them all. */
  isFull = false
  private readonly tallies = new Map<string, FieldTally>()
  private readonly top = new Map<string, Branch>()
  /** A table's, by their loose names. */
  private readonly columns = new Map<string, Branch>()
  private readonly fromPath = new Map<string, Branch>()
  /** For records that are text, or no objects. */
  private whole?: Branch
  private source: ValueSource = {}

  constructor(
    private readonly format: QueryFormat,
    private readonly folders: FolderNames,
    private readonly spelling: Spelling,
  ) {
    // Text has a time only if some line shows one.
    if (format.shape === 'line') return
    for (const name of format.types?.keys() ?? []) this.top.set(name, this.branchAt([name]))
  }

  /** In the order in which they were found, with an object's after it, and the paths' last. */
  get fields(): FieldTally[] {
    const within = ({ tally, members, first }: Branch): FieldTally[] => [
      tally,
      ...[...members.values(), ...(first ? [first] : [])].flatMap(within),
    ]
    return [
      ...new Set(
        [...this.top.values(), ...(this.whole ? [this.whole] : []), ...this.fromPath.values()].flatMap(
          within,
        ),
      ),
    ]
  }

  add(batch: QueryBatch, file: string): void {
    const scanned = new ScannedRecord([], false, this.spelling, { file, count() {} })
    scanned.enter(batch)
    // A table's records know their header.
    this.source = sourceOf(scanned, batch.header ?? (batch.records[0] as ValueSource | null)?.[CONTEXT])
    const values = pathValuesOf(file)
    const ofPath = [...this.folders.all, FILE_FIELD].map(
      (name) => [this.pathBranch(name), values.get(name)] as const,
    )
    for (const [row, record] of batch.records.entries()) {
      scanned.row = row
      this.records++
      this.addRecord(record)
      if (this.format.hasOpeningTime) this.addOpeningTime(batch.text?.(row) ?? '')
      for (const [branch, value] of ofPath) this.count(branch, value, MOST_DEPTH)
    }
  }

  private addRecord(record: unknown): void {
    if (this.format.shape === 'line') {
      this.whole ??= this.branch('line')
      this.count(this.whole, record, 0)
      this.addOpeningTime(String(record))
    } else if (typeof record !== 'object' || record === null || Array.isArray(record)) {
      this.whole ??= this.branch('r')
      this.count(this.whole, record, 0)
    } else {
      const keys = Object.keys(record)
      for (const key of keys) {
        const branch =
          this.top.get(key) ?? this.grow(this.top, key, MOST_FIELDS, () => this.topBranch(key, keys))
        if (branch) this.count(branch, Reflect.get(record, key), 1)
      }
    }
  }

  private addOpeningTime(text: string): void {
    const time = openingTimeText(text)
    if (!time) return
    const branch = this.top.get('time') ?? this.branchAt(['time'])
    this.top.set('time', branch)
    this.count(branch, time, 0)
  }

  private count(branch: Branch, value: unknown, depth: number): void {
    const { tally, members, keys } = branch
    const { name = tally.code, kinds } = tally
    const onDoubt = (flag: string) => {
      tally.doubt = flag
    }
    const isMarked = typeof value === 'string' && value.length < 12 && isMark(value)
    const kind = isMarked ? 'mark' : kindOf(value, this.spelling, name, this.source, onDoubt)
    if (kind === undefined || tally.lastRecord === this.records) return
    tally.lastRecord = this.records
    const seen = kinds.get(kind)
    if (seen) seen.count++
    else kinds.set(kind, { count: 1, example: value })
    if (!isMarked) tally.holdsTime ??= kind === 'time' || this.readsAsTime(value, name)

    if (depth >= MOST_DEPTH || ArrayBuffer.isView(value)) return
    if (kind === 'list' && (value as unknown[]).length > 0) {
      branch.first ??= this.branch(`${tally.code}[0]`)
      this.count(branch.first, (value as unknown[])[0], depth + 1)
    } else if (kind === 'object') {
      for (const key of value instanceof Map
        ? Array.from(value.keys(), String)
        : Object.keys(value as object)) {
        const made = () => (keys ? this.branchAt([...keys, key]) : this.branch(tally.code + memberCode(key)))
        const member = members.get(key) ?? this.grow(members, key, MOST_NESTED_KEYS, made)
        if (member) this.count(member, own(value, key), depth + 1)
      }
    }
  }

  private readsAsTime(value: unknown, name: string): boolean {
    try {
      return (
        !(Math.abs(Number(value)) < LEAST_EPOCH) &&
        this.spelling.clock.time(value, name, this.source) !== undefined
      )
    } catch {
      return false
    }
  }

  private grow(
    branches: Map<string, Branch>,
    key: string,
    most: number,
    make: () => Branch,
  ): Branch | undefined {
    const hasRoom = branches.size < most && this.tallies.size < MOST_FIELDS && key.length <= MOST_KEY_CHARS
    if (hasRoom) branches.set(key, make())
    else this.isFull = true
    return branches.get(key)
  }

  /** One name finds a table's column in every file, however each spells it. */
  private topBranch(key: string, siblings: readonly string[]): Branch {
    if (this.format.shape !== 'table') return this.branchAt([key])
    const loose = looseName(key)
    const earlier = this.columns.get(loose)
    if (earlier && siblings[columnNamed(earlier.tally.name as string, siblings)] === key) return earlier
    const branch = this.branch(columnCode(key, siblings), [key])
    this.columns.set(loose, earlier ?? branch)
    return branch
  }

  private pathBranch(name: string): Branch {
    const branch = this.fromPath.get(name) ?? this.branchAt([name])
    this.fromPath.set(name, branch)
    return branch
  }

  private branchAt(keys: readonly string[]): Branch {
    return this.branch(pathCode(keys), keys)
  }

  private branch(code: string, keys?: readonly string[]): Branch {
    const tally = this.tallies.get(code) ?? { code, name: keys?.join('.'), kinds: new Map(), lastRecord: 0 }
    this.tallies.set(code, tally)
    return { tally, keys, members: new Map() }
  }
}

/** The record, with the notation of any of its table's columns. */
function sourceOf(record: ScannedRecord, header?: ValueContext): ValueSource {
  return {
    [CONTEXT]: {
      notation: (name) => header?.notation(name),
      timeHints: (name) => ({
        ...record.timeHints(name),
        ...(header && { dateOrder: header.notation(name)?.dateOrder }),
      }),
      dateBeside: (name) => record.dateBeside(name),
    },
  }
}
