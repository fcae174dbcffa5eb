// A suite is a list of races (see race.js) that answers one question and can be run by itself.
import { floor, idleNode, query, riffle, sortCommand } from './entrants.js'
import { referenceWorkloads, scaled, shapeWorkloads } from './workloads.js'

/** The seeded text, cut after its third line. */
export const THREE_LINES = { kind: 'text', megabytes: 0.00012 }

/** The name of the race that runs a workload on a tenth of its input. */
export const tenthOf = (workload) => `${workload}, a tenth`

/** The heading of each suite's table, in the order in which suites run. */
export const suiteTitles = {
  reference: 'Reference workloads',
  shapes: 'Other shapes of data',
  query: 'Bytes per path as a query',
  scaling: 'Scaling',
  startup: 'Start-up',
  job: 'Your job',
}

/** The races of one suite, for the chosen settings and the peers from `findPeers`. */
export function planSuite(suite, settings, peers) {
  const witness = peers.duckdb.missing ? peers.node : peers.duckdb

  function race(name, { program, data }, own, peerIds = [], scale = settings.scale) {
    const rivals = peerIds.filter((id) => settings.peers.includes(id)).map((id) => peers[id])
    const entrants = [...own, ...rivals.filter(({ programs }) => programs.includes(program))]
    return { name, program, data: scaled(data, scale), entrants, witness }
  }

  const chosen = (workloads) =>
    Object.entries(workloads).filter(([name]) => settings.workloads.includes(name))
  const againstPeers = (workloads, peerIds) =>
    chosen(workloads).map(([name, workload]) => {
      const own = workload.program === 'sort' ? [riffle(), sortCommand] : [riffle()]
      return race(name, workload, [...own, floor], peerIds)
    })

  function scaling([name, workload]) {
    const entrants = [riffle(), riffle({ id: 'one-worker', label: 'Riffle, 1 worker', workers: 1 })]
    if (workload.data.gzip)
      entrants.push(riffle({ id: 'one-file', label: 'Riffle, one .gz', data: { files: 1 } }))
    return [
      race(name, workload, entrants),
      race(tenthOf(name), workload, [riffle()], [], settings.scale / 10),
    ]
  }

  function startup() {
    const workload = { program: 'wordcount', data: THREE_LINES }
    // Such short runs are cheap and noisy, so there are more of them.
    return { ...race('three lines', workload, [riffle(), idleNode], [], 1), runs: 5 * settings.runs }
  }

  const plans = {
    reference: () => againstPeers(referenceWorkloads, ['duckdb', 'gnu', 'hadoop', 'spark', 'node']),
    shapes: () => againstPeers(shapeWorkloads, ['duckdb', 'gnu', 'node']),
    query: () => [race('logs', referenceWorkloads.logs, [query, riffle()], ['duckdb', 'gnu', 'miller'])],
    scaling: () => chosen(referenceWorkloads).flatMap(scaling),
    startup: () => [startup()],
    job: () => [ownJobRace(settings.ownJob)],
  }
  return plans[suite]()
}

/** A user's job under every combination of settings. The runs have only each other to agree with. */
function ownJobRace({ name, workerCounts, memories, spillCodecs, anyOrder, ...run }) {
  const entrants = workerCounts.flatMap((workers) =>
    memories.flatMap((memory) =>
      spillCodecs.map((spillCodec) => {
        const label = [`${workers} worker${workers > 1 ? 's' : ''}`, memory, spillCodec]
          .filter(Boolean)
          .join(', ')
        return riffle({ id: label, label, workers, memory, spillCodec, ...run })
      }),
    ),
  )
  return { name, entrants, anyOrder }
}
