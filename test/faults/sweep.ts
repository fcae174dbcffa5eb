// A small job that spills and merges in several passes, replacing an earlier output, on a disk that fails once.

import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { ROOT, sandbox } from '../support/sandbox.js'

// The runs of a last step would stay in memory, so the step that has runs is followed by one that has none.
const JOB = `import { chain } from 'riffle-mr'
export default chain(
  { map: (line, emit) => line.split(' ').forEach((word) => emit(word, 1)), combine: (a, b) => a + b },
  { map: ([word, count], emit) => emit(word, count), reducers: 0 },
)`
const FILES = {
  'job.js': JOB,
  input: 'a b c\nb c d\nc d e\n',
  'out/part-r-00000': 'old\t1\n',
  'out/_SUCCESS': '',
}
const OLD = ['old\t1\n']
const RIGHT = 'a\t1\nb\t2\nc\t3\nd\t2\ne\t1\n'
const OPTIONS = '-o out --overwrite --workers 1 --split-size 5 --reducers 2 --merge-width 2 --quiet'
const COMMAND = ['run', 'job.js', 'input', ...OPTIONS.split(' ')]

async function runWith(fault) {
  const box = sandbox(FILES)
  const log = sandbox().path('log')
  const env = {
    NODE_OPTIONS: `--require ${JSON.stringify(join(ROOT, 'test/faults/failing-disk.cjs'))}`,
    FAULT: JSON.stringify({ folder: box.folder, log, ...fault }),
  }
  const run = await box.riffle(COMMAND, { env })
  return { box, ...run, operations: readFileSync(log, 'utf8').trimEnd().split('\n') }
}

/** Every fault that can befall each operation of the job. */
export async function allFaults() {
  const { operations, box } = await runWith({ number: -1, kind: 'none' })
  expect(box.parts('out').join('')).toBe(RIGHT)
  return operations.flatMap((line, number) => {
    const [operation, path] = line.split(' ')
    const isScratch = path.startsWith('/.tmp/')
    const kinds = [
      'EIO',
      ['write', 'writeFile', 'sync', 'mkdir'].includes(operation) && 'ENOSPC',
      operation === 'close' && path.includes('attempt') && 'ENOSPC',
      operation === 'write' && 'short',
      operation === 'write' && isScratch && 'flip',
      ['rename', 'rm', 'sync'].includes(operation) && !isScratch && 'kill',
    ]
    return kinds.filter(Boolean).map((kind) => ({ number, kind, operation, path }))
  })
}

/** The job must give the right output, or fail clearly and keep the old one. Either way it leaves no litter. */
export async function expectSurvival(fault) {
  const { box, status, stderr, operations } = await runWith(fault)
  const label = `${fault.kind} at ${operations[fault.number]}: ${stderr}`
  expect(operations.length, label).toBeGreaterThan(fault.number)

  if (status === null) {
    // The next run puts back what a kill has moved aside, before it refuses to replace it.
    expect((await box.riffle(COMMAND.filter((word) => word !== '--overwrite'))).stderr, label).toMatch(
      'already exists',
    )
    expect([OLD.join(''), RIGHT], label).toContain(box.parts('out').join(''))
  } else if (status === 0) {
    expect(box.parts('out').join(''), label).toBe(RIGHT)
  } else if (fault.kind === 'flip') {
    // A run is made again from its split, but what one step has handed to the next cannot be.
    expect(fault.path, label).toMatch(/_0001_r_\d+_0-1$/)
    expect([stderr, box.parts('out')], label).toEqual([expect.stringContaining('is damaged'), OLD])
  } else {
    expect(fault.kind, label).toMatch(/^E/)
    expect(stderr, label).toMatch(/^riffle: .*(EIO|disk is full).*\n$/)
    if (fault.kind === 'ENOSPC' && fault.path.startsWith('/.tmp'))
      expect(stderr, label).toMatch(/\.tmp.*--tmp/)
    expect(box.parts('out'), label).toEqual(OLD)
  }
  expect(existsSync(box.path('out/_SUCCESS')), label).toBe(true)
  expect(box.list(), label).toEqual(['input', 'job.js', 'out'])
  if (status !== null) expect(box.litter(), label).toEqual([])
}
