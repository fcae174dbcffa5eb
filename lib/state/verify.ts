// Finds, in a worker, which entries are valid for a file as it is now. All its candidates are checked in one pass.

import type { ByteStream } from '../../codecs/codec.js'
import { mapConcurrent } from '../base/concurrency.js'
import { FormatError } from '../input/format.js'
import { headOf } from '../input/peek.js'
import { canSplit } from '../input/planner.js'
import { assertOnlyGrown } from '../input/stored-bytes.js'
import type { TaskEnvironment } from '../task/environment.js'
import { type Fact, factOf } from '../watch/facts.js'
import { FileContent } from './content.js'
import { Digest } from './digest.js'
import {
  type FileSignature,
  filesOf,
  type InputRef,
  OPEN_END,
  type ReadRange,
  type StateAccess,
  type StateEntry,
} from './entry.js'
import { isIntact } from './files.js'
import { MIN_REST_BYTES } from './gaps.js'

const FINGERPRINT_BYTES = 4096

/** A file and the entries that might be valid for it. */
export interface ReuseRequest extends InputRef, FileSignature {
  readonly candidates: readonly StateEntry[]
  /** Whether the file is known not to have changed since an earlier run matched it to these candidates. */
  readonly isUnchanged: boolean
  /** A stream, a group or a small object, which is neither read here nor cut. */
  readonly isWholeOnly: boolean
}

interface ReusePlan {
  /** Indexes of candidates, in order of offset. They do not overlap. */
  readonly chosen: readonly number[]
  /** Whether the rest may be cut into extents. */
  readonly canCut: boolean
}

/** Whether each thing that job code once read is unchanged. */
export function checkFacts({ workerState }: TaskEnvironment, facts: readonly Fact[]): boolean[] {
  return facts.map(([question, subject, digest]) => {
    workerState.markAlive()
    return factOf(question, subject)[2] === digest
  })
}

export function identifyFiles(
  environment: TaskEnvironment,
  { state, refs }: { state: StateAccess; refs: readonly InputRef[] },
): Promise<FileSignature[]> {
  return mapConcurrent(refs, 1, async (ref) => {
    const content = new FileContent(environment, ref)
    const head = await headOf(content.readAndClose(), FINGERPRINT_BYTES).catch(ignoreDamage)
    const fingerprint = head ? new Digest(state.secret).add(head).finish() : ''
    return { codec: content.account.codec, fingerprint }
  })
}

/** What can be reused of each file. */
export function planReuse(
  environment: TaskEnvironment,
  { state, requests }: { state: StateAccess; requests: readonly ReuseRequest[] },
): Promise<ReusePlan[]> {
  return mapConcurrent(requests, 1, (request) => planFile(environment, state, request))
}

async function planFile(environment: TaskEnvironment, state: StateAccess, request: ReuseRequest) {
  const { file, codec, candidates, isUnchanged } = request
  const { settings, codecs, workerState } = environment
  const content = new FileContent(environment, request)
  const valid = isUnchanged ? candidates : await validEntries(content, candidates, state.secret)
  const chosen: StateEntry[] = []
  for (const entry of valid.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (entry.start < (chosen.at(-1)?.end ?? 0)) continue
    if (filesOf(entry).every((kept) => isIntact(state.folder, kept, () => workerState.markAlive())))
      chosen.push(entry)
  }
  const indexes = new Map(candidates.map((entry, index) => [entry, index]))
  const plan = { chosen: chosen.flatMap((entry) => indexes.get(entry) ?? []), canCut: false }
  if (request.isWholeOnly) return plan
  const isWhole = chosen.every((entry, at) => entry.start === (chosen[at - 1]?.end ?? 0))
  if (isWhole && chosen.at(-1)?.end === OPEN_END && (isUnchanged || chosen.length === 1)) return plan

  // Asked again after any change: a new line break inside quotes, anywhere, makes a table unsplittable.
  const { format } = content
  const isWorthAsking = codec ? format.splittable === true : file.size > MIN_REST_BYTES
  const options = { encoding: settings.encoding, salvage: settings.salvage, codecs }
  const canCut =
    (isWorthAsking || chosen.length > 0) &&
    Boolean(await canSplit({ file, compressed: false, seekable: true }, format, options))
  return canCut ? { ...plan, canCut } : { chosen: [], canCut }
}

async function validEntries(content: FileContent, candidates: readonly StateEntry[], secret: string) {
  if (candidates.length === 0) return []
  const ranges = candidates.flatMap((entry) => entry.evidence)
  const matching = await matchingRanges(content.readAndClose(), ranges, secret).catch(ignoreDamage)
  await assertOnlyGrown(content.ref.file)
  return candidates.filter((entry) => !entry.members && entry.evidence.every((range) => matching?.has(range)))
}

/** The ranges that have the same digest in this content. One that ended the file must still end it. */
async function matchingRanges(content: ByteStream, ranges: readonly ReadRange[], secret: string) {
  const waiting = ranges.toSorted((a, b) => b.start - a.start)
  const open = new Map<ReadRange, Digest>()
  const matching = new Set<ReadRange>()
  let at = 0

  function advance(chunk: Buffer, isEnd: boolean): void {
    const next = at + chunk.length
    for (let one = waiting.at(-1); one && one.start <= next; one = waiting.at(-1)) {
      open.set(one, new Digest(secret))
      waiting.pop()
    }
    for (const [one, digest] of open) {
      digest.add(chunk.subarray(Math.max(0, one.start - at), one.end - at))
      if (one.end > next || (one.end === next && one.sawEnd && !isEnd)) continue
      open.delete(one)
      if ((isEnd || !one.sawEnd) && digest.finish() === one.digest) matching.add(one)
    }
    at = next
  }

  for await (const chunk of content) {
    advance(chunk, false)
    if (waiting.length + open.size === 0) return matching
  }
  advance(Buffer.alloc(0), true)
  return matching
}

/** Nothing of a damaged file is reused. The task that maps it will hit the same error, and report its place. */
function ignoreDamage(error: unknown): undefined {
  if (error instanceof FormatError) return undefined
  throw error
}
