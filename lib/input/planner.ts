// From files to map tasks: large files are cut into splits, and small ones are packed together.

import { crc32 } from 'node:zlib'
import { HEAD_BYTES } from '../../codecs/codec.js'
import { codecForExtension, detectCodec } from '../../codecs/registry.js'
import { mapConcurrent } from '../base/concurrency.js'
import { tooManyMaps } from '../base/limits.js'
import { isSmallObject } from './fetched-objects.js'
import { FormatError, type InputFormat } from './format.js'
import { type OpenOptions, openSplit, plainBytes } from './open-split.js'
import { headOf } from './peek.js'
import { type InputFile, packedStreamOf, type Split, storedFileOf, wholeFile } from './split.js'
import { readAt, storedHead } from './stored-bytes.js'

/** Enough that no worker idles for long while the last task runs. */
const TASKS_PER_WORKER = 4
const MIN_TASK_BYTES = 1 << 20
const MAX_TASK_BYTES = 512 << 20
/** Opening a file costs about as much as mapping this much of it. */
const FILE_COST_BYTES = 32 << 10
/** A guess, which only balances the tasks. */
const COMPRESSION_RATIO = 6
/** Hadoop's rule: a last split may be a tenth too large, rather than leave a sliver. */
const SLOP = 1.1
const CONCURRENT_HEADS = 16
/** Each task costs a few kilobytes of the submitter's memory. */
export const DEFAULT_MAX_MAPS = 100_000

/** What decides how files are cut. */
interface PlanOptions extends OpenOptions {
  readonly workers: number
  /** With it, every split has this size and is a task of its own. */
  readonly splitBytes?: number
  /** The weight to aim at for each task, in place of one that suits `workers`. */
  readonly taskBytes?: number
  readonly maxMaps: number
  readonly salvage: boolean
}

export interface PlannedTask<S = Split> {
  readonly splits: S[]
  /** About how much work it is, in plain bytes. */
  weight: number
  /** Set if it is one large input that cannot be split, but that one reader could cut into segments. */
  canShare?: boolean
}

/** About how much work it is to map some stored bytes, in plain bytes. */
export function weightOf(bytes: number, compressed = false, files = 1): number {
  return files * FILE_COST_BYTES + bytes * (compressed ? COMPRESSION_RATIO : 1)
}

/** The weight of a task that keeps this many workers evenly busy. */
export function evenTaskBytes(totalWeight: number, workers: number): number {
  return Math.max(MIN_TASK_BYTES, Math.min(MAX_TASK_BYTES, totalWeight / (TASKS_PER_WORKER * workers)))
}

/** Packs neighbouring splits into tasks of about one weight. */
export class TaskPacker<S> {
  readonly tasks: PlannedTask<S>[] = []
  private open?: PlannedTask<S>

  constructor(private readonly taskWeight: number) {}

  /** Returns the task that the split went into. */
  add(split: S, weight: number, isAlone = false): PlannedTask<S> {
    let task = this.open
    if (!task || isAlone || task.weight + weight / 2 > this.taskWeight) {
      task = { splits: [], weight: 0 }
      this.tasks.push(task)
    }
    task.splits.push(split)
    task.weight += weight
    this.open = isAlone ? undefined : task
    return task
  }
}

type InspectOptions = OpenOptions & Pick<PlanOptions, 'salvage'>

interface Inspected {
  readonly file: InputFile
  readonly compressed: boolean
  /** Whether its codec, if it has one, can start in the middle. */
  readonly seekable: boolean
}

/** The map tasks for some files, in input order. */
export async function planTasks(
  files: readonly InputFile[],
  format: InputFormat,
  options: PlanOptions,
): Promise<PlannedTask[]> {
  // An object's head costs a request, so it is read only if the object may be cut.
  const judged = await mapConcurrent(files, CONCURRENT_HEADS, async (file) =>
    storedFileOf(file).isImmutable ? judgedByName(file, options) : inspect(file, options),
  )
  if (format.plan) {
    const tasks = await format.plan(judged.map(({ file }) => file))
    return tasks.map((splits) => ({
      splits,
      weight: splits.reduce((total, { start, end }) => total + end - start, 0),
    }))
  }

  const total = judged.reduce((sum, { file, compressed }) => sum + weightOf(file.size, compressed), 0)
  const target = options.taskBytes ?? evenTaskBytes(total, options.workers)
  const packer = new TaskPacker<Split>(target)
  const hasSegments = (format.splittable === true || !!format.findCuts) && (format.text || !options.salvage)
  const splitBytesOf = ({ file, compressed }: Inspected) =>
    options.splitBytes ??
    Math.ceil(file.size / Math.max(1, Math.round(weightOf(file.size, compressed) / target)))
  const isLarge = (input: Inspected) =>
    input.file.size > SLOP * splitBytesOf(input) &&
    (options.splitBytes !== undefined || !isSmallObject(input.file))
  const inspected = await mapConcurrent(judged, CONCURRENT_HEADS, async (input) =>
    storedFileOf(input.file).isImmutable && format.splittable && isLarge(input)
      ? inspect(input.file, options)
      : input,
  )
  for (const input of inspected) {
    const { file, compressed } = input
    const splitBytes = splitBytesOf(input)
    // Refused before they are made: a small --split-size can ask for billions.
    const atLeast = packer.tasks.length + Math.floor(file.size / splitBytes)
    const even = atLeast > 2 * options.maxMaps + 1000 ? undefined : splitsOf(file, splitBytes)
    const starts = compressed ? undefined : even?.slice(1).map(({ start }) => start)
    const cut = isLarge(input) && (await canSplit(input, format, options, starts))
    if (cut && !even) throw tooManyMaps(atLeast, options.maxMaps)
    const splits = Array.isArray(cut) ? splitsAt(file, cut) : (cut && even) || [wholeFile(file)]
    // A stream cannot be read twice, so its task has only one attempt, and takes nothing else.
    const isAlone = options.splitBytes !== undefined || file.isStream
    for (const split of splits) {
      const weight = file.isStream ? Infinity : weightOf(split.end - split.start, compressed)
      const task = packer.add(split, weight, isAlone)
      if (!cut && hasSegments && weight > weightOf(options.splitBytes ?? 2 * target)) task.canShare = true
    }
  }
  return packer.tasks
}

/** The same tasks, with all the members of a compressed tar moved into the one that has its first. */
export function oneTaskForEachStream(
  tasks: readonly { input: number; splits: readonly Split[]; weight: number }[],
) {
  const joined: (PlannedTask & { input: number })[] = []
  for (const task of tasks) {
    const last = joined.at(-1)
    const stream = last?.input === task.input && packedStreamOf(last.splits[last.splits.length - 1].file)
    const rest = { ...task, splits: [] as Split[] }
    for (const split of task.splits) {
      const moves = stream && rest.splits.length === 0 && packedStreamOf(split.file)?.id === stream.id
      if (moves) last.splits.push(split)
      else rest.splits.push(split)
    }
    rest.weight *= rest.splits.length / task.splits.length
    if (stream) last.weight += task.weight - rest.weight
    if (rest.splits.length > 0) joined.push(rest)
  }
  return joined
}

/** As `canSplit`, for a file whose codec is not yet known. */
export async function isSplittable(file: InputFile, format: InputFormat, options: InspectOptions) {
  return Boolean(await canSplit(await inspect(file, options), format, options))
}

export async function inspect(file: InputFile, options: InspectOptions): Promise<Inspected> {
  if (file.isStream) return { file, compressed: false, seekable: false }
  // Its head could cost as much as the rest of its archive, so its name has to do for a guess.
  if (packedStreamOf(file)) return judgedByName(file, options)
  const head = await storedHead(file)
  const codec = detectCodec(file.name, head, options.codecs)
  // Salvage stops at the first damage, which a later split would not know of.
  const seekable = !codec || (!options.salvage && (codec.splitting?.applies(head) ?? false))
  return {
    file: { ...file, headCrc: crc32(head), isPlain: !codec },
    compressed: codec !== undefined,
    seekable,
  }
}

function judgedByName(file: InputFile, { codecs }: InspectOptions): Inspected {
  return { file, compressed: codecForExtension(file.name, codecs) !== undefined, seekable: false }
}

/** Whether a file gives the same records in splits as it does whole, perhaps only from other `starts`. */
export async function canSplit(
  { file, compressed, seekable }: Inspected,
  format: InputFormat,
  options: InspectOptions,
  starts?: readonly number[],
) {
  if (!seekable || !format.splittable || (options.salvage && !format.text)) return false
  try {
    if (format.text) {
      const opened = await openSplit(wholeFile(file), format, options)
      await headOf(opened.bytes, HEAD_BYTES) // closes the file
      if (opened.encoding !== 'utf-8') return false
    }
    if (format.splittable === true) return true
    return await format.splittable({
      compressed,
      bytes: () => plainBytes(file, format, options),
      starts,
      readAt: starts && ((offset, length) => readAt(file, offset, length)),
    })
  } catch (error) {
    if (error instanceof FormatError) return false // the task that reads it whole will say where and why
    throw error
  }
}

export function splitsAt(file: InputFile, starts: readonly number[]): Split[] {
  return [0, ...starts].map((start, at) => ({ file, start, end: starts[at] ?? file.size }))
}

/** Cuts a file as Hadoop does. */
export function splitsOf(file: InputFile, splitBytes: number): Split[] {
  const splits: Split[] = []
  let start = 0
  for (; (file.size - start) / splitBytes > SLOP; start += splitBytes)
    splits.push({ file, start, end: start + splitBytes })
  if (start < file.size || splits.length === 0) splits.push({ file, start, end: file.size })
  return splits
}
