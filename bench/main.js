// `npm run bench`: runs the chosen suites and writes their tables, JSON and charts. See README.md.
// Exits with 1 if Riffle failed or outputs differed. A missed target is reported, but is not a failure.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { availableParallelism, cpus, totalmem, type } from 'node:os'
import { join } from 'node:path'
import { cachePath } from './cache.js'
import { canPin } from './measure.js'
import { parseOptions } from './options.js'
import { findPeers } from './peers.js'
import { runRace } from './race.js'
import { toChart } from './report/chart.js'
import { toMarkdown } from './report/markdown.js'
import { areComparable, mergeRuns, problemsOf } from './results.js'
import { planSuite, suiteTitles } from './suites.js'
import { judgeTargets } from './targets.js'

// npm runs scripts from the package's root, but the user's paths start from where they typed the command.
if (process.env.npm_lifecycle_event === 'bench') process.chdir(process.env.INIT_CWD ?? '.')

const { suites, settings, compare, from, fail, ...options } = parseOptions(process.argv.slice(2))
const date = new Date().toISOString()
const out = options.out ?? cachePath('results', date.replaceAll(':', '-'))

function emptyResults(peers) {
  const { scale, workers, cores, memory, memoryBytes, spillCodec } = settings
  const installed = Object.values(peers).filter(({ id, version }) => version && id !== 'node')
  return {
    date,
    machine: {
      cpu: cpus()[0]?.model ?? 'unknown',
      cores: availableParallelism(),
      memoryBytes: totalmem(),
      system: `${type()} ${process.arch}`,
      isPinned: canPin(),
    },
    versions: {
      Node: process.versions.node,
      ...Object.fromEntries(installed.map(({ label, version }) => [label, version])),
    },
    settings: { scale, workers, cores, memory, memoryBytes, spillCodec },
    suites: {},
  }
}

function save(results) {
  const json = JSON.stringify({ ...results, targets: judgeTargets(results) }, null, 1)
  writeFileSync(join(out, 'results.json'), `${json}\n`)
  writeFileSync(join(out, 'results.md'), toMarkdown(results, compare))
  for (const [suite, races] of Object.entries(results.suites)) {
    writeFileSync(join(out, `${suite}.svg`), toChart(suiteTitles[suite], races))
  }
}

/** A folder for outputs and spills. It is in the cache because the temporary folder may be in memory. */
function makeWorkFolder() {
  mkdirSync(cachePath(), { recursive: true })
  const folder = mkdtempSync(cachePath('work-'))
  process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }))
  process.on('SIGINT', () => process.exit(130))
  return folder
}

async function runSuites() {
  const peers = findPeers()
  const plan = suites.flatMap((suite) => planSuite(suite, settings, peers).map((race) => ({ suite, race })))
  if (plan.length === 0) fail('error: none of those --suites has any of those --workloads.')

  const results = emptyResults(peers)
  const context = { folder: join(makeWorkFolder(), 'trial'), log: console.error }
  for (const { suite, race } of plan) {
    const result = await runRace(race, settings, context)
    results.suites[suite] = [...(results.suites[suite] ?? []), result]
    // Saved after every race, so that a run cut short keeps what it measured.
    save(results)
  }
  return results
}

const runs = [...(from ?? [{ settings }]), ...(compare ? [compare] : [])]
if (!runs.every((run) => areComparable(run, runs[0]))) {
  fail('error: runs can be compared or joined only if they have the same --scale, --workers and --memory.')
}
mkdirSync(out, { recursive: true })
const results = from ? mergeRuns(from) : await runSuites()
save(results)
console.log(`\n${toMarkdown(results, compare)}`)
console.error(`The tables, JSON and charts are in ${out}`)
if (problemsOf(results).length > 0) process.exitCode = 1
