import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT, sandbox } from '../support/sandbox.js'

// The oldest and newest that we support, and the last before `pipeline` and `compose` were declared anew.
test.each([20, 24, 26])('with @types/node %i, right programs compile and wrong ones do not', (version) => {
  const box = sandbox({
    'package.json': '{ "type": "module" }',
    'tsconfig.json': JSON.stringify({
      extends: './base.json',
      // `tsc --init` turns this on. The oldest @types/node does not itself compile with it.
      compilerOptions: { exactOptionalPropertyTypes: version > 20 },
      include: ['*.ts', 'examples/*.ts'],
    }),
  })
  cpSync(join(ROOT, 'test/types/tsconfig.json'), box.path('base.json'))
  for (const name of ['expect.ts', 'jobs.ts', 'streams.ts'])
    cpSync(join(ROOT, 'test/types', name), box.path(name))
  cpSync(join(ROOT, 'examples'), box.path('examples'), { recursive: true })
  mkdirSync(box.path('node_modules/@types'), { recursive: true })
  symlinkSync(ROOT, box.path('node_modules/riffle-mr'))
  symlinkSync(join(ROOT, `node_modules/node-types-${version}`), box.path('node_modules/@types/node'))

  const { status, stdout } = spawnSync('npx', ['tsc', '-p', box.folder, '--listFiles'], {
    cwd: ROOT,
    encoding: 'utf8',
  })
  expect(stdout.match(/^.*error TS.*(?:\n .*)*/gm)).toBeNull()
  expect(status).toBe(0)
  expect(stdout.match(/[\w@-]+(?:\/node)?(?=\/stream\.d\.ts)/g)).toEqual([`node-types-${version}`])
})
