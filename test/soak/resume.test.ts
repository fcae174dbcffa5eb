// Real kills at random moments. Each is followed by the same command, whose output must equal a clean run's.

import { createHash } from 'node:crypto'
import { existsSync, rmSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { seededRandom } from '../../bench/data/lines.js'
import { jobText, sandbox } from '../support/sandbox.js'

const KILLS = process.env.RIFFLE_SOAK === 'short' ? 5 : 100
const LINES_PER_FILE = 60_000

// Its output shows the order of each key's values, so a segment that is lost, doubled or moved changes it.
const JOB = jobText(`
  map(line, emit, task) {
    const [user, number] = line.split(' ')
    if (number === 'bad') throw new Error('no number')
    if (number.endsWith('000')) task.output('round')(user, number)
    task.count('characters', line.length)
    emit(user, number)
  },
  reduce: (user, numbers, emit) => emit(user, [...numbers].join())`)
const COMMAND =
  'run job.ts in -o out --overwrite --skip-bad 999 --rejects rejects --report report.json'.split(' ')
const WITH_STATE = [...COMMAND, '--state', 'state', '--split-size', '128k']

test(`${KILLS} kills, each followed by a resume that equals a clean run`, {
  timeout: KILLS * 60_000,
}, async () => {
  const { below } = seededRandom(Number(process.env.RIFFLE_SEED ?? 1))
  const line = () => `user${below(5000)} ${below(5000) ? below(1e6) : 'bad'}\n`
  const log = () => Array.from({ length: LINES_PER_FILE }, line).join('')
  const box = sandbox({ 'job.ts': JOB, 'in/a': log(), 'in/b.gz': gzipSync(log()), 'in/c': log() })

  function output() {
    const hash = createHash('sha1')
    for (const name of box.list('out')) hash.update(box.read(`out/${name}`))
    return hash.digest('hex')
  }
  async function finish(args) {
    const startedMs = Date.now()
    const { status, stderr } = await box.riffle(args)
    expect(status, stderr).toBe(0)
    const { MAP_INPUT_RECORDS, REUSED_INPUT_RECORDS = 0, characters } = box.json('report.json').counters
    expect(MAP_INPUT_RECORDS + REUSED_INPUT_RECORDS).toBe(3 * LINES_PER_FILE)
    const answer = { output: output(), rejects: box.read('rejects'), characters }
    return { answer, reused: REUSED_INPUT_RECORDS, tookMs: Date.now() - startedMs }
  }

  const clean = await finish(COMMAND)
  let { tookMs } = await finish(WITH_STATE)
  let resumedPartWay = 0
  for (let kills = 0; kills < KILLS; ) {
    rmSync(box.path('state'), { recursive: true })
    const { child, done } = box.start(WITH_STATE)
    // Half of a run is start-up, so every other kill waits until the folder has something in it.
    const isEmpty = () => !existsSync(box.path('state')) || box.list('state').length < 5
    if (kills % 2 === 0) while (isEmpty() && child.exitCode === null) await delay(2)
    await delay(below(kills % 2 === 0 ? tookMs / 4 : tookMs))
    child.kill('SIGKILL')
    if ((await done).status !== null) {
      tookMs *= 0.9 // it had finished, so that was no kill
      continue
    }
    kills++
    if (existsSync(box.path('out'))) expect(output()).toBe(clean.answer.output)

    const { answer, reused } = await finish(WITH_STATE)
    expect(answer).toEqual(clean.answer)
    expect(box.litter()).toEqual([])
    expect(box.list('state').filter((name) => !name.startsWith('riffle-data-'))).toHaveLength(1)
    if (reused > 0 && reused < 3 * LINES_PER_FILE) resumedPartWay++
  }
  expect(resumedPartWay).toBeGreaterThanOrEqual(KILLS / 5)
})
