// Turns entries back into task results: counters, rejected records and named outputs. Every extent goes this way,
// whether it was mapped by this run or an earlier one, so that reuse cannot change what a job reports.

import { createReadStream } from 'node:fs'
import type { ByteStream } from '../../codecs/codec.js'
import type { FileAccount } from '../input/split.js'
import type { Rejection } from '../input/split-reader.js'
import { createOutputFile, renumbered } from '../output/part-files.js'
import type { RunningJob } from '../scheduler/phase.js'
import { readBlocks } from '../scratch/blocks.js'
import { inside } from '../storage/paths.js'
import type { FileSignature, InputRef, StateEntry } from './entry.js'
import { located } from './files.js'

/** The entry of one extent. It has accounts only if this run mapped it. */
interface MappedExtent {
  entry: StateEntry
  readonly accounts?: readonly FileAccount[]
}

/** A file and all its extents, in order. */
export interface MappedFile extends InputRef, FileSignature {
  /** That of a small object is not known until it is mapped. */
  codec: string | null
  readonly extents: MappedExtent[]
}

/** Adds the entries of all files to the job, in input order. */
export async function replay(context: RunningJob, folder: string, files: readonly MappedFile[]) {
  const { job, tracker, results } = context
  tracker.count('REUSED_INPUT_RECORDS', 0)
  const extents = files.flatMap((file) => {
    const accounts = accountsOf(file)
    results.add({ accounts, counters: { BYTES_READ: accounts.reduce((sum, { bytes }) => sum + bytes, 0) } })
    return resultsOf(file)
  })
  for (const result of extents) results.add(result)
  await results.endPhase(
    extents,
    ({ entry: { rejects }, relocate }) =>
      rejects && mapRejects(readBlocks(job.store, located(folder, rejects)), relocate),
  )
  const withOutputs = extents.filter(({ entry }) => entry.outputs.length > 0)
  for (const [number, { entry }] of withOutputs.entries()) await replayOutputs(context, folder, entry, number)
}

/** Each block holds whole lines of NDJSON. */
async function* mapRejects(blocks: ByteStream, edit: (rejection: Rejection) => Rejection): ByteStream {
  for await (const block of blocks) {
    const lines = block.toString().split('\n').slice(0, -1)
    yield Buffer.from(lines.map((line) => `${JSON.stringify(edit(JSON.parse(line)))}\n`).join(''))
  }
}

function resultsOf({ input, file, members, extents }: MappedFile) {
  let lines = 0
  return extents.map(({ entry, accounts }) => {
    const linesBefore = lines
    lines += entry.lines ?? 0
    /** Since the entry was made, its file may have been renamed, and the lines before it may have changed. */
    const relocate = (rejection: Rejection): Rejection => ({
      ...rejection,
      file: members ? rejection.file : file.name,
      line: rejection.line && rejection.line + linesBefore,
    })
    const { MAP_INPUT_RECORDS = 0, ...others } = entry.counters
    const counters = accounts ? entry.counters : { ...others, REUSED_INPUT_RECORDS: MAP_INPUT_RECORDS }
    const firstRejections = entry.firstRejections.map(relocate)
    return { entry, relocate, input, counters, firstRejections, keyTypes: entry.keyTypes }
  })
}

function accountsOf({ file, members, codec, extents }: MappedFile): readonly FileAccount[] {
  const [{ entry, accounts }] = extents
  if (accounts && (members || file.isStream)) return accounts
  if (members && entry.members) {
    return entry.members.map(([codec, records, rejected, holeBytes], at) => {
      return { file: members[at].name, codec, bytes: members[at].size, records, rejected, holeBytes }
    })
  }
  const total = (name: string) => extents.reduce((sum, { entry }) => sum + (entry.counters[name] ?? 0), 0)
  const account = {
    file: file.name,
    codec,
    bytes: file.size,
    records: total('MAP_INPUT_RECORDS'),
    rejected: total('MAP_SKIPPED_RECORDS'),
    holeBytes: total('SKIPPED_NUL_BYTES'),
    unfinishedBytes: extents.map(({ accounts }) => accounts?.[0].unfinishedBytes).find(Boolean),
    damage: extents.map(({ accounts }) => accounts?.[0].damage).find(Boolean),
  }
  return [account]
}

async function replayOutputs(context: RunningJob, folder: string, entry: StateEntry, number: number) {
  const { committer } = context.job
  if (!committer) throw new Error('named outputs were kept for a job that has no output folder')
  const attempt = 'state'
  for (const output of entry.outputs) {
    const name = renumbered(output.name, number)
    const content = createReadStream(located(folder, output).path)
    const bytes = await createOutputFile(inside(committer.folderOf(attempt), name), content)
    context.tracker.count('BYTES_WRITTEN', bytes)
    await committer.commitTask(attempt, [name])
  }
}
