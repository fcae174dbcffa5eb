// `npm run bench`: runs the chosen suites and writes their tables, JSON and charts. See README.md.
// Exits with 1 if Riffle failed or outputs differed. A missed target is reported, but is not a failure.
import { mkdirSync, writeFileSync } from 'node:fs'
import { availableParallelism, cpus, totalmem, type } from 'node:os'
import { join } from 'node:path'
import { canPin } from './measure.js'
import { parseOptions, refuse } from './options.js'
import { cachePath, makeWorkFolder } from './paths.js'
import { findPeers, type Peer } from './peers.js'
import { checkRandomQueries, RANDOM_QUERIES } from './query/random-check.js'
import { runRace } from './race.js'
import { toChart } from './report/chart.js'
import { toMarkdown } from './report/markdown.js'
import { mergeRuns, problemsOf, type Results } from './results.js'
import { planSuite, SUITE_TITLES } from './suites.js'
import { judgeTargets } from './targets.js'

// npm runs scripts from the package's root, but the user's paths start from where they typed the command.
if (process.env.npm_lifecycle_event === 'bench') process.chdir(process.env.INIT_CWD ?? '.')

const { options, settings } = parseOptions()
const date = new Date().toISOString()
const out = options.out ?? cachePath('results', date.replaceAll(':', '-'))

function emptyResults(peers: Peer[]): Results {
  const versions: Results['versions'] = { Node: process.versions.node }
  for (const { id, label, version } of peers) if (version && id !== 'node') versions[label] = version
  const machine = {
    cpu: cpus()[0]?.model ?? 'unknown',
    cores: availableParallelism(),
    memoryBytes: totalmem(),
    system: `${type()} ${process.arch}`,
    isPinned: canPin(),
  }
  return { date, machine, versions, settings, suites: {} }
}

function save(results: Results): void {
  const json = JSON.stringify({ ...results, targets: judgeTargets(results) }, null, 1)
  writeFileSync(join(out, 'results.json'), `${json}\n`)
  writeFileSync(join(out, 'results.md'), toMarkdown(results, options.compare))
  for (const [suite, title] of Object.entries(SUITE_TITLES)) {
    const races = results.suites[suite]
    if (races) writeFileSync(join(out, `${suite}.svg`), toChart(title, races))
  }
}

async function runSuites(): Promise<Results> {
  const peers = findPeers()
  const plan = options.suites.flatMap((suite) =>
    planSuite(suite, options, peers).map((race) => ({ suite, race })),
  )
  const checksQueries = options.suites.includes('query') && options.workloads.includes(RANDOM_QUERIES)
  if (plan.length === 0 && !checksQueries) refuse('none of those --suites has any of those --workloads.')
  if (plan.length === 0 && peers.duckdb.missing)
    refuse(`${RANDOM_QUERIES} needs DuckDB: ${peers.duckdb.missing}.`)

  const results = emptyResults(Object.values(peers))
  const { runs, slowRuns } = options
  const context = { folder: join(makeWorkFolder(), 'run'), log: console.error }
  for (const { suite, race } of plan) {
    const result = await runRace(race, { ...settings, runs, slowRuns }, context)
    results.suites[suite] = [...(results.suites[suite] ?? []), result]
    // Saved after every race, so that a run cut short keeps what it measured.
    save(results)
  }
  if (checksQueries && !peers.duckdb.missing) results.randomQueries = await checkRandomQueries(options.scale)
  return results
}

mkdirSync(out, { recursive: true })
const results = options.from ? mergeRuns(options.from) : await runSuites()
save(results)
console.log(`\n${toMarkdown(results, options.compare)}`)
console.error(`The tables, JSON and charts are in ${out}`)
if (problemsOf(results).length > 0) process.exitCode = 1
