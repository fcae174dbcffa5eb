// A shipment is unpacked far from the project, and its tasks are started as Hadoop Streaming starts them.

import { spawnSync } from 'node:child_process'
import { mkdirSync, readdirSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import { extract } from 'tar'
import { expect, test } from 'vitest'
import { spell } from '../../../dist/lib/base/message.js'
import { listInputs } from '../../../dist/lib/input/listing.js'
import { settingsOf } from '../../../dist/lib/job/settings-of.js'
import { packShipment } from '../../../dist/lib/runners/yarn/shipment.js'
import { jobText, ROOT, sandbox } from '../../support/sandbox.js'
import { shuffle } from './hadoop-shuffle.js'

const JOB = jobText(
  `map: (line, emit) => emit(line[0], line), combine: (a, b) => a + joint + b,
  reduce: (key, [value], emit, task) => emit(key, value + readFileSync(task.sideFile('end'))),`,
  `import { readFileSync } from 'node:fs'\nimport joint from 'native'`,
)

test('a shipment runs by itself, and names the cause when its add-ons are for another machine', async () => {
  const box = sandbox({
    'job.ts': JOB,
    'end.txt': '!',
    'in/0': 'b1\na2\nb3\n',
    'in/1': 'a4\nb5\n',
    'node_modules/native/package.json':
      '{ "gypfile": true, "optionalDependencies": { "inner": "1", "absent": "1" } }',
    'node_modules/native/index.js': 'module.exports = require("inner")',
    'node_modules/inner/package.json': '{ "dependencies": { "native": "1" } }',
    'node_modules/inner/index.js': 'module.exports = "+"',
  })
  const settings = settingsOf({ input: 'in', runner: 'yarn' })
  const taskSettings = { ...settings, bufferBytes: 1 << 20, sideFiles: { end: box.path('end.txt') } }
  const archive = await packShipment({
    code: box.path('job.ts'),
    settings,
    taskSettings,
    stagingFolder: box.tmp,
  })
  for (const name of ['job.ts', 'end.txt', 'node_modules']) rmSync(box.path(name), { recursive: true })
  mkdirSync(box.path('riffle'))
  await extract({ file: archive, cwd: box.path('riffle') })
  expect(readdirSync(box.path('riffle/engine/node_modules'))).not.toContain('esbuild')
  for (const name of [
    'job.mjs',
    ...box.list('riffle/engine/lib/linked').map((file) => `engine/lib/linked/${file}`),
  ]) {
    expect(box.read(`riffle/${name}`).replace(/^\s*\/\/.*/gm, '')).not.toContain(ROOT)
  }

  const step = { step: 0, reducers: 1, cuts: [], destination: { kind: 'file' }, hasOutputFolder: true }
  box.write('riffle-step.json', JSON.stringify({ ...step, failuresFolder: box.path('failures') }))
  const PATH = dirname(process.execPath)
  const attempt = (phase, input, env = {}) =>
    spawnSync('/bin/sh', ['riffle/run.sh', phase], {
      cwd: box.folder,
      input,
      env: {
        PATH,
        mapreduce_task_attempt_id: 'a',
        mapreduce_task_partition: '0',
        mapreduce_task_output_dir: box.path('out'),
        ...env,
      },
    })
  const lineFor = (file, index) =>
    `0\t${JSON.stringify({ index, input: 0, splits: [{ file, start: 0, end: file.size }] })}\n`
  const { files } = await listInputs([box.path('in')], [])
  const first = attempt('map', lineFor(files[0], 0))

  // From here on the add-ons cannot load, which matters only to a task that needs one.
  for (const name of ['lz4-napi', 'snappy'])
    rmSync(box.path('riffle/engine/node_modules', name, 'node_modules'), { recursive: true })
  box.write('riffle/job.json', JSON.stringify({ ...box.json('riffle/job.json'), platform: 'aix-ppc64' }))
  const second = attempt('map', lineFor(files[1], 1))
  expect(attempt('reduce', shuffle([second.stdout, first.stdout], 1)[0]).status).toBe(0)
  expect(box.read('out/part-r-00000')).toBe('a\ta2+a4!\nb\tb1+b3+b5!\n')
  expect(box.json('out/_report-r-00000')).toMatchObject({ shuffled: 4, files: ['part-r-00000'] })

  const [snappy] = (await listInputs([`${ROOT}test/fixtures/codecs/plain.txt.snappy`], [])).files
  expect(attempt('map', lineFor(snappy, 2)).status).toBe(1)
  expect(spell(box.json('failures/a').failure.message, 'command')).toMatch(
    /add-ons that came with the job are for aix-ppc64, but .* is \w+-\w+\./,
  )
  expect(attempt('map', '', { PATH: box.tmp }).status).toBe(80)
})
