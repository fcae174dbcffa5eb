// A suite is a list of races that answers one question and can be run by itself.
import { basename } from 'node:path'
import type { DatasetSpec } from './data/datasets.js'
import { type Entrant, floor, idleNode, riffle, riffleRun, riffleSort } from './entrants.js'
import type { PeerId, Peers } from './peers.js'
import { GROWING_QUERIES, growthRaces } from './query/growth.js'
import { QUESTIONS } from './query/questions.js'
import { raceOf } from './query/races.js'
import type { Race } from './race.js'
import { REFERENCE_WORKLOADS, SHAPE_WORKLOADS, scaled, type Workload } from './workloads.js'

/** The heading of each suite's table, in the order in which suites run. */
export const SUITE_TITLES = {
  reference: 'Reference workloads',
  shapes: 'Other shapes of data',
  query: 'Queries against DuckDB',
  scaling: 'Scaling',
  growth: 'Queries at two sizes',
  startup: 'Start-up',
  job: 'Your job',
}

export type SuiteName = keyof typeof SUITE_TITLES

/** The command line's options that decide a suite's races. */
export interface SuiteOptions {
  workloads: string[]
  peers: string[]
  scale: number
  runs: number
  workers: number[]
  memory: string[]
  spillCodec?: string[]
  job?: string
  input?: string[]
  param?: string[]
  anyOrder?: boolean
}

/** The seeded text, cut after its third line. */
export const THREE_LINES: DatasetSpec = { kind: 'text', megabytes: 0.00012 }

/** The name of the race that runs a workload on a tenth of its input. */
export const tenthOf = (workload: string) => `${workload}, a tenth`

const ONE_WORKER = riffleRun('one-worker', 'Riffle, 1 worker', { workers: 1 })
const ONE_FILE: Entrant = { ...riffleRun('one-file', 'Riffle, one .gz'), data: { files: 1 } }

/** The races of one suite. */
export function planSuite(suite: SuiteName, options: SuiteOptions, peers: Peers): Race[] {
  const oracle = peers.duckdb.missing ? peers.node : peers.duckdb

  function race(name: string, { program, data }: Workload, entrants: Entrant[], scale = options.scale): Race {
    return { name, program, data: scaled(data, scale), entrants, oracle }
  }

  const chosenWorkloads = <T>(workloads: Record<string, T>) =>
    Object.entries(workloads).filter(([name]) => options.workloads.includes(name))

  const chosenPeers = (ids: PeerId[], { program }: Workload) =>
    ids
      .map((id) => peers[id])
      .filter(({ id, programs }) => options.peers.includes(id) && programs.includes(program))

  const againstPeers = (workloads: Record<string, Workload>, ids: PeerId[]) =>
    chosenWorkloads(workloads).map(([name, workload]) => {
      const own = workload.program === 'sort' ? [riffle, riffleSort] : [riffle]
      return race(name, workload, [...own, floor, ...chosenPeers(ids, workload)])
    })

  switch (suite) {
    case 'reference':
      return againstPeers(REFERENCE_WORKLOADS, ['duckdb', 'gnu', 'hadoop', 'spark', 'node'])
    case 'shapes':
      return againstPeers(SHAPE_WORKLOADS, ['duckdb', 'gnu', 'node'])
    case 'query':
      return chosenWorkloads(QUESTIONS).map(([name, question]) => raceOf(name, question, options, peers))
    case 'scaling':
      return chosenWorkloads<Workload>(REFERENCE_WORKLOADS).flatMap(([name, workload]) => [
        race(name, workload, [riffle, ONE_WORKER, ...(workload.data.gzip ? [ONE_FILE] : [])]),
        race(tenthOf(name), workload, [riffle], options.scale / 10),
      ])
    case 'growth':
      return chosenWorkloads(GROWING_QUERIES).flatMap(([name, query]) =>
        growthRaces(name, query, options.scale, peers),
      )
    case 'startup': {
      const threeLines = race(
        'three lines',
        { program: 'wordcount', data: THREE_LINES },
        [riffle, idleNode],
        1,
      )
      // Such short runs are cheap and noisy, so there are more of them.
      return [{ ...threeLines, runs: 5 * options.runs }]
    }
    case 'job':
      return [ownJobRace(options)]
  }
}

/** A user's job under every combination of settings. Their outputs are compared only with each other. */
function ownJobRace({ job = '', input = [], param = [], anyOrder, ...options }: SuiteOptions): Race {
  const jobArgs = [job, ...input, ...param.flatMap((pair) => ['--param', pair])]
  const entrants = options.workers.flatMap((workers) =>
    options.memory.flatMap((memory) =>
      (options.spillCodec ?? [undefined]).map((spillCodec) => {
        const label = [`${workers} worker${workers > 1 ? 's' : ''}`, memory, spillCodec]
          .filter(Boolean)
          .join(', ')
        return riffleRun(label, label, { workers, memory, spillCodec }, jobArgs)
      }),
    ),
  )
  return { name: basename(job), entrants, anyOrder }
}
