// The entry of the process that Hadoop Streaming starts for each attempt, as `node container.js map|reduce`.
// Invariant: it exits with 0 only once the task's report is in the attempt's folder.

import { randomBytes } from 'node:crypto'
import { mkdtempSync, readFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join, resolve } from 'node:path'
import { Readable } from 'node:stream'
import { messageOf } from '../../base/errors.js'
import { allowForcedGc } from '../../base/gc.js'
import { message, spell } from '../../base/message.js'
import { printable } from '../../base/text.js'
import { createOutputFile } from '../../output/part-files.js'
import { Scratch } from '../../scratch/scratch.js'
import { JOB_CONFIG_VARIABLE } from '../../storage/hadoop-config.js'
import { inside } from '../../storage/paths.js'
import { spillCodecNamed } from '../../task/environment.js'
import { explainFailure } from '../../workers/explain-failure.js'
import { type Failure, failureOf, WorkerFailure } from '../../workers/failure.js'
import { planMemory } from '../../workers/memory-plan.js'
import { WorkerPool } from '../../workers/pool.js'
import { hostInSupervisor } from '../../workers/supervisor-process.js'
import { readAssignment, runAssignment } from './container-task.js'
import {
  attachmentName,
  EXIT_CODES,
  type FailureReport,
  LINKS,
  type PhaseName,
  type ShippedJob,
  type StepSpec,
  type TaskReport,
  thisPlatform,
} from './protocol.js'

/** Hadoop takes any line on stderr as a sign of life. The pool times out a worker that hangs. */
const STATUS_EVERY_MS = 5000
/** Hadoop allows a job 120 counters, so only these are shown on its pages. The task's report has every counter. */
const SHOWN_COUNTERS = /^(?:MAP|REDUCE)_(?:INPUT|OUTPUT)_RECORDS$/
const ADD_ON_ERROR = /native add-on|native binding|Cannot find module|\.node\b/i

allowForcedGc()
const startedAt = Date.now()
const { mapreduce_task_attempt_id: id = '', mapreduce_task_output_dir: folder = '' } = process.env
const job: ShippedJob = JSON.parse(readFileSync(join(LINKS.shipment, 'job.json'), 'utf8'))
const stepSpec: StepSpec = JSON.parse(readFileSync(LINKS.step, 'utf8'))
Object.assign(process.env, job.identity, { [JOB_CONFIG_VARIABLE]: resolve('job.xml') })

const task = await readAssignment(process.argv[2] as PhaseName, stepSpec)
const info = () => ({ id, host: hostname(), input: task.input, startedAt, finishedAt: Date.now() })
const scratchFolder = resolve(mkdtempSync('scratch-'))
const scratchKey = job.encryptSpills ? randomBytes(32) : undefined
// The spill codec changes no result. If it cannot be loaded here, spills are left uncompressed.
const spillCodec = await spillCodecNamed(job.settings.spillCodec, []).catch(() => undefined)
const sideFiles = Object.fromEntries(
  Object.entries(job.settings.sideFiles).map(([name, path]) => [name, resolve(LINKS.shipment, path)]),
)
const settings = { ...job.settings, sideFiles, spillCodec: spillCodec ? job.settings.spillCodec : 'none' }
let uncaughtError: Error | undefined
const pool = new WorkerPool({
  config: {
    hasSourceMap: true,
    bundle: resolve(LINKS.shipment, 'job.mjs'),
    scratchFolder,
    scratchKey,
    settings,
  },
  memory: planMemory(job.memoryBytes, 1),
  workers: 1,
  timeoutMs: job.taskTimeoutMs,
  startHost: (events) => hostInSupervisor(events, true),
  onMemory() {},
  onStrayError(error) {
    uncaughtError ??= error
  },
})

async function run(): Promise<void> {
  let fraction = 0
  let status = task.input
  const reportStatus = () =>
    console.error(`reporter:status:${Math.floor(100 * fraction)}% ${printable(status)}`)
  setInterval(reportStatus, STATUS_EVERY_MS).unref()
  pool.start(1)
  const hooks = {
    progress(done: number) {
      fraction = done
    },
    status(text: string) {
      status = text
    },
  }
  const store = { scratch: new Scratch(() => scratchFolder), codec: spillCodec, key: scratchKey }
  const container = { id, folder, stepSpec, pool, hooks, store, skipBad: settings.skipBad }
  const outcome = await runAssignment(container, task)
  if (uncaughtError) throw uncaughtError
  await save(inside(folder, attachmentName('report', task.phase, task.index)), { ...info(), ...outcome })
  for (const [name, count] of Object.entries(outcome.counters)) {
    if (SHOWN_COUNTERS.test(name)) console.error(`reporter:counter:Riffle,${name},${Math.round(count)}`)
  }
}

async function explain(error: unknown): Promise<Failure> {
  const known = { ...task, work: stepSpec.step === 0 ? task.work : undefined }
  const failure =
    error instanceof WorkerFailure
      ? await explainFailure({ pool, settings: job }, error, id, known)
      : failureOf(error)
  if (job.platform === thisPlatform() || !ADD_ON_ERROR.test(spell(failure.message, 'api'))) return failure
  const advice =
    `The native add-ons that came with the job are for ${job.platform}, but ${hostname()} is ${thisPlatform()}. ` +
    `Submit from such a machine, or first add each add-on's package for ${thisPlatform()} with npm install --force.`
  return { ...failure, message: message`${failure.message}\n${advice}` }
}

async function save(path: string, report: TaskReport | FailureReport): Promise<void> {
  await createOutputFile(path, Readable.from([Buffer.from(JSON.stringify(report))]))
}

// A broken pipe means that Hadoop's JVM in this container has been killed, so this process exits too.
process.stderr.on('error', () => process.exit(1))
process.stdout.on('error', () => process.exit(1))

try {
  await run()
} catch (error) {
  const failure = await explain(error)
  console.error(spell(failure.message, 'command'))
  process.exitCode = 1
  await save(inside(stepSpec.failuresFolder, id), { ...info(), failure }).catch((cause) => {
    console.error(messageOf(cause))
    process.exitCode = EXIT_CODES.noHdfs
  })
} finally {
  await pool.close()
}
