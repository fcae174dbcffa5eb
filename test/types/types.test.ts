import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { ROOT } from '../support/sandbox.js'

test('the examples compile, and jobs with a wrong type do not', () => {
  const { status, stdout } = spawnSync('npx', ['tsc', '-p', 'test/types'], { cwd: ROOT, encoding: 'utf8' })
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' })
})
