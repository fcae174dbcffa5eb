// A copy of .ci/run in an empty project, where every command that it calls only prints its arguments.

import { spawnSync } from 'node:child_process'
import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT, sandbox } from '../support/sandbox.js'

const COMMANDS = ['bin/npm', '.ci/install-tools', '.ci/check-package', '.ci/test-on-node']
const STUB =
  '#!/bin/sh\ncall="$(basename "$0") $*"\necho "> $call"\n[ "$call" != "$FAILING" ] || exit "$STATUS"\n'

function ci(args, { files = {}, failing = '', status = 1 } = {}) {
  const stubs = Object.fromEntries(COMMANDS.map((name) => [name, STUB]))
  const box = sandbox({ ...stubs, ...files, '.ci/run': readFileSync(join(ROOT, '.ci/run')) })
  for (const name of COMMANDS) chmodSync(box.path(name), 0o755)
  const env = { PATH: `${box.path('bin')}:${process.env.PATH}`, FAILING: failing, STATUS: String(status) }
  const run = spawnSync('bash', [box.path('.ci/run'), ...args], { env, encoding: 'utf8' })
  return { ...run, calls: run.stdout.match(/(?<=^> ).*/gm) ?? [] }
}

test('with no arguments, every listed step runs and is timed, the quick ones first', () => {
  const { status, stdout, calls } = ci([])
  expect(status).toBe(0)
  expect(stdout.match(/(?<=^=== )\w+(?= took \d+ s$)/gm)).toEqual(ci(['--list']).stdout.trim().split('\n'))
  expect(calls.slice(0, 3)).toEqual(['npm ci', 'npm run lint', 'npm run typecheck'])
  expect(calls.indexOf('npm test')).toBeLessThan(calls.findIndex((call) => /chromium|mvn/.test(call)))
})

test('named steps run alone, after an install only if there has been none', () => {
  const files = { 'node_modules/package': '' }
  expect(ci(['demo', 'lint'], { files }).calls).toEqual(['npm start', 'npm run lint'])
  expect(ci(['lint']).calls).toEqual(['npm ci', 'npm run lint'])
})

test('a wrong name is refused with the list, before anything runs', () => {
  const { status, stderr, calls } = ci(['lint', 'lnit'])
  expect({ status, calls }).toEqual({ status: 2, calls: [] })
  expect(stderr).toMatch(/lnit.*install lint types/)
})

test('the first command that fails ends the run', () => {
  const { status, stdout, calls } = ci(['browser', 'lint'], { failing: 'install-tools chromium' })
  expect({ status, calls }).toEqual({ status: 1, calls: ['npm ci', 'install-tools chromium'] })
  expect(stdout).toMatch(/^browser +\d+ s +FAILED$/m)
})

test('Windows is shown as skipped where Wine cannot run, and as failed on any other status', () => {
  const failing = 'npm run test:windows'
  const skipped = ci(['windows', 'lint'], { failing, status: 77 })
  expect(skipped.status).toBe(0)
  expect(skipped.stdout).toMatch(/^windows +\d+ s +SKIPPED\nlint +\d+ s +ok$/m)
  expect(ci(['windows'], { failing }).stdout).toMatch(/^windows +\d+ s +FAILED$/m)
})
