// Finds, in a worker, which entries hold for a file as it is now. All of its candidates are checked in one pass.

import type { ByteStream } from '../../codecs/codec.js'
import { detectCodec } from '../../codecs/registry.js'
import { FormatError } from '../input/format.js'
import { headOf } from '../input/peek.js'
import { canSplit } from '../input/planner.js'
import type { InputFile } from '../input/split.js'
import { assertOnlyGrown, storedHead } from '../input/stored-bytes.js'
import type { TaskEnvironment } from '../task/environment.js'
import { type Fact, factOf } from '../watch/facts.js'
import { type ContentSource, contentOf } from './content.js'
import { Digest } from './digest.js'
import { type Entry, type Evidence, filesOf, type Identity, OPEN_END, type StateAccess } from './entry.js'
import { isIntact } from './files.js'
import { MIN_SETTLED_BYTES } from './gaps.js'

const FINGERPRINT_BYTES = 4096
const NEWLINE = Buffer.from('\n')

/** A file of one of the first step's inputs. */
export interface Subject {
  readonly input: number
  readonly file: InputFile
  /** Present if `file` only stands for a bundle of these. */
  readonly members?: readonly InputFile[]
}

/** A file and the entries that might hold for it. */
export interface Inquiry extends Subject, Identity {
  readonly candidates: readonly Entry[]
  /** Whether the file is known not to have changed since the candidates made it up. */
  readonly isUnchanged: boolean
  /** A stream or a bundle, which is neither read here nor cut. */
  readonly isWholeOnly: boolean
}

/** What can be reused of a file. */
export interface Finding {
  /** Indexes of candidates, in order of offset. They do not overlap. */
  readonly chosen: readonly number[]
  /** Whether the rest may be cut into segments. */
  readonly canCut: boolean
}

/** How a worker reads a file. */
export function sourceOf(
  { steps, settings, codecs, vitals }: TaskEnvironment,
  { input, file, codec }: Subject & Pick<Identity, 'codec'>,
): ContentSource {
  const { format } = steps[0].inputs[input]
  const delimiter = format.text ? (format.delimiter ?? NEWLINE) : undefined
  return {
    file,
    codec,
    delimiter,
    options: { encoding: settings.encoding, codecs },
    beat: () => vitals.beat(),
  }
}

/** Whether each thing that job code once read is still so. */
export async function checkFacts({ vitals }: TaskEnvironment, facts: readonly Fact[]): Promise<boolean[]> {
  return facts.map(([question, subject, digest]) => {
    vitals.beat()
    return factOf(question, subject)[2] === digest
  })
}

/** The codec and fingerprint of each file. */
export async function identifyFiles(
  environment: TaskEnvironment,
  { state, subjects }: { state: StateAccess; subjects: readonly Subject[] },
): Promise<Identity[]> {
  const identities: Identity[] = []
  for (const { input, file } of subjects) {
    const codec = detectCodec(file.name, await storedHead(file), environment.codecs)?.name ?? null
    const content = contentOf(sourceOf(environment, { input, file, codec }))
    const head = await headOf(content, FINGERPRINT_BYTES).catch(leaveToTask)
    identities.push({ codec, fingerprint: head ? new Digest(state.secret).add(head).finish() : '' })
  }
  return identities
}

/** What can be reused of each file. */
export async function surveyFiles(
  environment: TaskEnvironment,
  { state, inquiries }: { state: StateAccess; inquiries: readonly Inquiry[] },
): Promise<Finding[]> {
  const findings: Finding[] = []
  for (const inquiry of inquiries) findings.push(await survey(environment, state, inquiry))
  return findings
}

async function survey(environment: TaskEnvironment, state: StateAccess, inquiry: Inquiry): Promise<Finding> {
  const { file, codec, candidates, isUnchanged } = inquiry
  const source = sourceOf(environment, inquiry)
  const holding = isUnchanged ? candidates : await entriesHolding(source, candidates, state.secret)
  const chosen: Entry[] = []
  for (const entry of holding.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (entry.start < (chosen.at(-1)?.end ?? 0)) continue
    if (filesOf(entry).every((kept) => isIntact(state.folder, kept, source.beat))) chosen.push(entry)
  }
  const indexes = new Map(candidates.map((entry, index) => [entry, index]))
  const finding = { chosen: chosen.map((entry) => indexes.get(entry) as number), canCut: false }
  if (inquiry.isWholeOnly) return finding
  const isWhole = chosen.every((entry, at) => entry.start === (chosen[at - 1]?.end ?? 0))
  if (isWhole && chosen.at(-1)?.end === OPEN_END && (isUnchanged || chosen.length === 1)) return finding

  // One line break inside quotes, anywhere, and a table's segments no longer start at rows.
  const { format } = environment.steps[0].inputs[inquiry.input]
  const isWorthAsking = codec ? format.splittable === true : file.size > MIN_SETTLED_BYTES
  const options = { ...source.options, salvage: environment.settings.salvage }
  const canCut =
    (isWorthAsking || chosen.length > 0) &&
    (await canSplit({ file, compressed: false, seekable: true }, format, options))
  return canCut ? { ...finding, canCut } : { chosen: [], canCut }
}

async function entriesHolding(source: ContentSource, candidates: readonly Entry[], secret: string) {
  if (candidates.length === 0) return []
  const evidence = candidates.flatMap((entry) => entry.evidence)
  const confirmed = await confirm(contentOf(source), evidence, secret).catch(leaveToTask)
  await assertOnlyGrown(source.file)
  return candidates.filter((entry) => !entry.members && entry.evidence.every((one) => confirmed?.has(one)))
}

/** The evidence that some content bears out. */
async function confirm(content: ByteStream, evidence: readonly Evidence[], secret: string) {
  const waiting = evidence.toSorted((a, b) => b.start - a.start)
  const open = new Map<Evidence, Digest>()
  const confirmed = new Set<Evidence>()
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
      if ((isEnd || !one.sawEnd) && digest.finish() === one.digest) confirmed.add(one)
    }
    at = next
  }

  for await (const chunk of content) {
    advance(chunk, false)
    if (waiting.length + open.size === 0) return confirmed
  }
  advance(Buffer.alloc(0), true)
  return confirmed
}

/** Nothing of a damaged file is reused. The task that maps it will meet the same fault, and can say where it is. */
function leaveToTask(error: unknown): undefined {
  if (error instanceof FormatError) return undefined
  throw error
}
