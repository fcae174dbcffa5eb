// The local runner with its workers' methods called directly, so that a test can afford hundreds of runs.

import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { listJobInputs } from '../../dist/lib/job/job-inputs.js'
import { settingsOf } from '../../dist/lib/job/settings-of.js'
import { Committer } from '../../dist/lib/output/committer.js'
import { runLocally } from '../../dist/lib/runners/local/local-runner.js'
import { Tracker } from '../../dist/lib/scheduler/tracker.js'
import { Scratch } from '../../dist/lib/scratch/scratch.js'
import * as stateMethods from '../../dist/lib/state/methods.js'
import { TaskBuffer } from '../../dist/lib/task/buffer.js'
import { lateEmitsOfThread } from '../../dist/lib/task/late-emits.js'
import { stepsOf } from '../../dist/lib/task/step.js'
import { WorkerState } from '../../dist/lib/task/worker-state.js'
import { failureOf, WorkerFailure } from '../../dist/lib/workers/failure.js'
import { METHODS } from '../../dist/lib/workers/methods.js'

const ALL_METHODS = { ...METHODS, ...stateMethods }
const BUFFER_BYTES = 1 << 20

// A test runner's event loop is never idle, so the first task would wait out the whole grace.
lateEmitsOfThread.graceLeftMs = 0

/**
 * Runs a definition over the sandbox's `in`. `code` stands for its bundle, and `before` sees each call to a worker.
 * Resolves with the text of each output by name, with its task files joined, and with what the job reported.
 */
export async function runInProcess(
  box,
  definition,
  { code = '', sideFiles = {}, before = (_) => {}, onCounters = (_) => {}, ...options },
) {
  const stagingFolder = mkdtempSync(join(box.tmp, 'job-'))
  const output = join(stagingFolder, 'out')
  const bundle = join(stagingFolder, 'job.mjs')
  writeFileSync(bundle, code)
  const settings = settingsOf({ input: box.path('in'), workers: 1, memory: '512m', output, ...options })
  const taskSettings = { ...settings, bufferBytes: BUFFER_BYTES, sideFiles }
  const { signal } = new AbortController()
  const shared = { steps: stepsOf(definition), codecs: [], settings: taskSettings, signal, status() {} }
  const memoryFiles = { given: new Map(), made: new Map(), mayAdd: false }
  const idle = Array.from({ length: settings.workers }, () => new TaskBuffer(taskSettings))
  async function callWith(buffer, method, argument, hooks) {
    before(method)
    const own = {
      scratchFolder: stagingFolder,
      buffer,
      memoryFiles,
      workerState: new WorkerState(),
      askRunner: hooks?.answer,
    }
    try {
      return structuredClone(await ALL_METHODS[method]({ ...shared, ...own }, structuredClone(argument)))
    } catch (error) {
      throw new WorkerFailure(failureOf(error))
    }
  }
  const pool = {
    isClosed: false,
    losses: 0,
    workers: settings.workers,
    async close() {},
    call(...call) {
      const buffer = idle.pop()
      return callWith(buffer, ...call).finally(() => idle.push(buffer))
    },
    callAside: (...call) => callWith(undefined, ...call),
  }
  try {
    const { workers, splitBytes, reducers, state } = settings
    const files = await listJobInputs(settings, undefined)
    const request = { files, workers, splitBytes, reducers, maxMaps: 10_000, keepsState: !!state }
    const plan = await pool.call('planJob', request)
    const committer = await Committer.check(output, false)
    await committer.begin()
    let rejects = ''
    async function writeRejects(ndjson) {
      for await (const chunk of ndjson) rejects += chunk
    }
    const tracker = new Tracker(settings.memoryBytes, () => {})
    const store = { scratch: new Scratch(() => stagingFolder) }
    const job = { id: 'job_test_0001', settings, taskSettings, plan, stagingFolder, bundle, pool, signal }
    await runLocally({ ...job, store, committer, writeRejects }, tracker)
    await committer.commit()

    onCounters(tracker.counters)
    const outputs = {}
    for (const name of readdirSync(output).sort()) {
      const base = name.replace(/-[mr]-\d+/, '')
      outputs[base] = (outputs[base] ?? '') + readFileSync(join(output, name), 'latin1')
    }
    const { MAP_INPUT_RECORDS: mapped, REUSED_INPUT_RECORDS: reused = 0, ...counters } = tracker.counters
    const own = Object.fromEntries(Object.entries(counters).filter(([name]) => /^[a-z]/.test(name)))
    const { files: accounts, rejections } = tracker
    const totals = [mapped + reused, counters.MAP_OUTPUT_RECORDS, counters.MAP_SKIPPED_RECORDS]
    return { mapped, reused, answer: { outputs, rejects, rejections, accounts, own, totals } }
  } finally {
    rmSync(stagingFolder, { recursive: true, force: true })
  }
}
