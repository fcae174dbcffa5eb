// Adds to a job what mapping a file would have added, beside its pairs. Every segment comes this way, whether it
// was mapped a moment ago or last month, so that a run which reuses everything differs in nothing else.

import { createReadStream } from 'node:fs'
import type { FileAccount } from '../../input/split.js'
import type { Rejection } from '../../input/split-reader.js'
import { createOutputFile, renumbered } from '../../output/part-files.js'
import { readBlocks } from '../../scratch/blocks.js'
import type { Entry } from '../../state/entry.js'
import { located } from '../../state/files.js'
import { inside } from '../../storage/locate.js'
import { type LocalJob, spendAllowance } from './map-phase.js'
import type { Surveyed } from './state-survey.js'

/** One segment of a file. It has accounts only if this run mapped it. */
export interface Segment {
  entry: Entry
  readonly accounts?: readonly FileAccount[]
}

/** A file and all its segments, in order. */
export interface Tiled extends Omit<Surveyed, 'kept'> {
  readonly segments: Segment[]
}

/** Replays counters, rejected records and named outputs, in input order. */
export async function replay(local: LocalJob, folder: string, files: readonly Tiled[]): Promise<void> {
  local.skipped = 0
  local.tracker.count('REUSED_INPUT_RECORDS', 0)
  let number = 0
  for (const tiled of files) {
    count(local, tiled)
    let linesBefore = 0
    for (const { entry } of tiled.segments) {
      if (entry.rejects)
        await replayRejects(local, folder, entry, tiled.members ? undefined : tiled.file.name, linesBefore)
      if (entry.outputs.length > 0) await replayOutputs(local, folder, entry, number++)
      linesBefore += entry.lines ?? 0
    }
  }
}

function count({ tracker }: LocalJob, tiled: Tiled): void {
  for (const { entry, accounts } of tiled.segments) {
    for (const [name, by] of Object.entries(entry.counters))
      tracker.count(name === 'MAP_INPUT_RECORDS' && !accounts ? 'REUSED_INPUT_RECORDS' : name, by)
  }
  const accounts = accountsOf(tiled)
  tracker.addAccounts(accounts)
  for (const { bytes } of accounts) tracker.count('BYTES_READ', bytes)
}

function accountsOf({ file, members, codec, segments }: Tiled): readonly FileAccount[] {
  const [{ entry, accounts }] = segments
  if (accounts && (members || file.isStream)) return accounts
  if (members && entry.members) {
    return entry.members.map(([codec, records, rejected, holeBytes], at) => {
      return { file: members[at].name, codec, bytes: members[at].size, records, rejected, holeBytes }
    })
  }
  const total = (name: string) => segments.reduce((sum, { entry }) => sum + (entry.counters[name] ?? 0), 0)
  const account = {
    ...{ file: file.name, codec, bytes: file.size },
    records: total('MAP_INPUT_RECORDS'),
    rejected: total('MAP_SKIPPED_RECORDS'),
    holeBytes: total('SKIPPED_NUL_BYTES'),
    damage: segments.map(({ accounts }) => accounts?.[0].damage).find(Boolean),
  }
  return [account]
}

async function replayRejects(
  local: LocalJob,
  folder: string,
  entry: Entry,
  file: string | undefined,
  linesBefore: number,
) {
  const { job, tracker } = local
  const placed = (one: Rejection): Rejection => ({
    ...one,
    file: file ?? one.file,
    line: one.line && one.line + linesBefore,
  })
  const first = entry.firstRejections.map(placed)
  spendAllowance(local, entry.counters.MAP_SKIPPED_RECORDS, first)
  tracker.addRejections(first)
  async function* ndjson() {
    if (!entry.rejects) return
    for await (const block of readBlocks(job.store, located(folder, entry.rejects))) {
      const lines = block.toString().split('\n').slice(0, -1)
      yield Buffer.from(lines.map((line) => `${JSON.stringify(placed(JSON.parse(line)))}\n`).join(''))
    }
  }
  await job.writeRejects(ndjson())
}

async function replayOutputs({ job, tracker }: LocalJob, folder: string, entry: Entry, number: number) {
  const { committer } = job
  if (!committer) throw new Error('named outputs were kept for a job that has no output folder')
  const attempt = 'state'
  for (const output of entry.outputs) {
    const name = renumbered(output.name, number)
    const content = createReadStream(located(folder, output).path)
    tracker.count('BYTES_WRITTEN', await createOutputFile(inside(committer.folderOf(attempt), name), content))
    await committer.commitTask(attempt, [name])
  }
}
