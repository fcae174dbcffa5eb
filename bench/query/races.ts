// A question as a race between Riffle and DuckDB.
import { type Entrant, RIFFLE, riffleOptions } from '../entrants.js'
import { literal } from '../peers/duckdb-api.js'
import { duckdbCommand, type Peers } from '../peers.js'
import type { Race } from '../race.js'
import type { SuiteOptions } from '../suites.js'
import { scaled } from '../workloads.js'
import { type Question, SMALL_LOG } from './questions.js'

export function raceOf(name: string, question: Question, options: SuiteOptions, peers: Peers): Race {
  const { data, args, sql, program } = question
  const duckdb: Entrant = {
    ...peers.duckdb,
    command: (run) => duckdbCommand(run, sql(literal(`${run.input}/*`))),
  }
  const others = [duckdb, ...(program ? [peers.gnu, peers.miller] : [])]
  const timed = others.filter(({ id }) => options.peers.includes(id))
  const oracle = duckdb.missing ? undefined : duckdb
  const riffle = { id: 'riffle', label: args[0] === 'run' ? 'Riffle job' : 'Riffle query' }

  if (data === SMALL_LOG) {
    // As it would be typed: options that write files would be much of so short a run.
    const typed: Entrant = { ...riffle, output: 'stdout', command: (run) => [...RIFFLE, ...args, run.input] }
    return { name, data, oracle, entrants: [typed, ...timed], runs: 5 * options.runs }
  }
  const command: Entrant['command'] = (run) => [
    ...RIFFLE,
    ...args,
    run.input,
    '-o',
    run.output,
    ...riffleOptions(run),
  ]
  return {
    name,
    program,
    data: scaled(data, options.scale),
    oracle,
    entrants: [{ ...riffle, command }, ...timed],
  }
}
