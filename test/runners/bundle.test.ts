import { spawnSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { extract } from 'tar'
import { expect, test } from 'vitest'
import { settingsOf } from '../../dist/lib/job/settings-of.js'
import { bundleJob } from '../../dist/lib/runners/bundle.js'
import { packShipment } from '../../dist/lib/runners/yarn/shipment.js'
import { sandbox } from '../support/sandbox.js'

const PACKAGES = {
  'node_modules/resolves/index.js': `module.exports = require('fs').readFileSync(require.resolve('./a.txt'), 'utf8')`,
  'node_modules/resolves/a.txt': 'resolved',
  'node_modules/plugins/package.json': '{ "dependencies": { "registry": "1" } }',
  'node_modules/plugins/index.js': `for (const name of ['one']) require('./' + name)`,
  'node_modules/plugins/one.js': `require('registry').names.push('plugged')`,
  'node_modules/registry/package.json': '{}',
  'node_modules/registry/index.js': 'Object.assign(exports, { names: [] })',
  'node_modules/modern/package.json': '{ "type": "module", "exports": { "import": "./index.js" } }',
  'node_modules/modern/index.js': `import fs from 'node:fs'
    export const data = fs.readFileSync(new URL(import.meta.resolve('./a.txt')), 'utf8')
    export default async (name) => (await import(name)).default`,
  'node_modules/modern/a.txt': 'meta',
  'node_modules/modern/late.js': 'export default "late"',
  'job.mjs': `import resolved from 'resolves'
    import 'plugins'
    import { names } from 'registry'
    import load, { data } from 'modern'
    console.log(resolved, ...names, data, await load('./late.js'))`,
}

function printed(path) {
  const { stdout, stderr } = spawnSync(process.execPath, [path], { encoding: 'utf8' })
  return stdout + stderr
}

async function bundled(job) {
  const outfile = sandbox().path('job.mjs')
  await bundleJob(job, outfile)
  return outfile
}

test('packages find their own files, and share what they both import', async () => {
  expect(printed(await bundled(sandbox(PACKAGES).path('job.mjs')))).toBe('resolved plugged meta late\n')
})

test('packages find their own files in a shipment, far from where they were installed', async () => {
  const [box, far] = [sandbox(PACKAGES), sandbox()]
  const settings = settingsOf({ input: 'in', runner: 'yarn' })
  const job = {
    code: box.path('job.mjs'),
    settings,
    taskSettings: { sideFiles: {} },
    stagingFolder: box.tmp,
  }
  await extract({ file: await packShipment(job), cwd: far.folder })
  rmSync(box.path('node_modules'), { recursive: true })
  expect(printed(far.path('job.mjs'))).toBe('resolved plugged meta late\n')
})

test("a job's own modules find what they would under Node", async () => {
  const box = sandbox({
    'node_modules/dual/package.json': '{ "exports": { "import": "./m.mjs", "require": "./c.cjs" } }',
    'node_modules/dual/m.mjs': 'export default "imported"',
    'node_modules/dual/c.cjs': 'module.exports = "required"',
    'lib/old.cjs': `#!/usr/bin/env node
      const load = (name) => require(name)
      const shadowed = (require) => require(1 + 1)
      module.exports = [require.resolve('./data.json'), load('./data.json'), load('dual'), shadowed(String), require('./b.cjs')]`,
    'lib/b.cjs': 'module.exports = __filename',
    'lib/data.json': '7',
    'plugins/one.mjs': 'import { names } from "../names.mjs"; names.push("plugged")',
    'names.mjs': 'export const names = []',
    'near.mjs': 'export default "near"',
    'broken.mjs': 'not JavaScript at all',
    'job.mjs': `import old from './lib/old.cjs'
      import { names } from './names.mjs'
      const [one, near, dual, json] = ['one', 'near', 'dual', './lib/data.json']
      const { url, resolve } = import.meta
      await import('./plugins/' + one + '.mjs')
      console.log(old, names, url, resolve('./absent.txt'), import.meta.resolve(dual), 'import(text)')
      for (const loading of [import('./' + near + '.mjs'), import(dual)]) console.log((await loading).default)
      console.log((await import(json, { with: { type: 'json' } })).default)`,
  })
  const plain = printed(box.path('job.mjs'))
  expect(plain).toContain('near\nimported\n7\n')
  expect(printed(await bundled(box.path('job.mjs')))).toBe(plain)
})

test('an error in a rewritten module is reported with its position in the source', async () => {
  const box = sandbox({
    in: 'a',
    'job.ts': `const load = (name: string) => import(name)
export default { async map() { await load('node:fs'); throw new Error('here') } }`,
  })
  expect((await box.riffle(['run', 'job.ts', 'in'])).stderr).toContain('job.ts:2:61')
})

test('a job loads only the formats that it uses', async () => {
  const source = "import { ndjson } from 'riffle-mr'\nconsole.log(ndjson)"
  const imports = await bundleJob({ name: 'job', source }, sandbox().path('job.mjs'))
  expect([...imports].map((url) => url.split('/lib/').at(-1))).toEqual(['formats/ndjson.js'])
})
