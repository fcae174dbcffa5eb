// Each way of reading, in a process of its own. test/state/dependencies.test.ts follows some of them through a whole job.

import { execFile } from 'node:child_process'
import fs from 'node:fs'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { ROOT, sandbox } from '../support/sandbox.js'

const LIB = pathToFileURL(`${ROOT}dist/lib`).href
const PREAMBLE = `
  import fs, { readFileSync } from 'node:fs'
  import { createRequire } from 'node:module'
  import { env } from 'node:process'
  import { promisify } from 'node:util'
  const require = createRequire(process.env.HOME_OF_JOB)`
const WATCH = `
  const log = await (await import('${LIB}/watch/watch.js')).watchJobCode('staging/job.mjs', [])
  import('./staging/job.mjs').then(() => {
    log.checkpoint()
    process.stdout.write(JSON.stringify({ facts: log.facts, hazards: [...log.hazards] }))
  })`
const CHECK = `
  const { factOf } = await import('${LIB}/watch/facts.js')
  const holds = ([question, subject, digest]) => factOf(question, subject)[2] === digest
  process.stdout.write(JSON.stringify(JSON.parse(process.argv[2]).every(holds)))`

async function watch(code) {
  const box = sandbox({
    'watch.mjs': WATCH,
    'check.mjs': CHECK,
    'staging/job.mjs': `${PREAMBLE}\n${code}`,
    'node_modules/installed/index.js': '',
    'd/sub/f': '1',
    'd/outer.cjs': "require('./inner.json')",
    'd/inner.json': '1',
    'd/outer.mjs': "import './inner.mjs'",
    'd/inner.mjs': '',
    'd/late.cjs': "module.exports = import('./inner.mjs')",
  })
  fs.symlinkSync('sub/f', box.path('d/link'))
  async function node(args, variables = {}) {
    const env = { ...process.env, HOME_OF_JOB: box.path('job.js'), V: '1', ...variables }
    return JSON.parse((await promisify(execFile)(process.execPath, args, { cwd: box.folder, env })).stdout)
  }
  const { facts, hazards } = await node(['watch.mjs'])
  return { box, facts, hazards, holds: (variables) => node(['check.mjs', JSON.stringify(facts)], variables) }
}

const set = (variables) => () => variables
const write = (name) => (box) => void box.write(name, '22')
const EDIT = write('d/sub/f')
const relink = (box) => {
  fs.rmSync(box.path('d/link'))
  fs.symlinkSync('inner.json', box.path('d/link'))
}

test.each([
  ['env.V', set({ V: '2' })],
  ["'NEW' in process.env", set({ NEW: '' })],
  ["Object.hasOwn(process.env, 'NEW')", set({ NEW: '' })],
  ['Object.keys(process.env)', set({ NEW: '' })],
  ['structuredClone(process.env)', set({ V: '2' })],
  ["process.env.V += 'x'; process.env.V", set({ V: '2' })],
  ["require('os').homedir()", set({ HOME: '/elsewhere' })],
  ["readFileSync(Buffer.from('d/sub/f'))", EDIT],
  ["await promisify(fs.readFile)('d/link')", EDIT],
  ["await Promise.resolve('d/sub/f').then(readFileSync)", EDIT],
  ["await fs.promises.readFile(new URL('../d/sub/f', import.meta.url))", EDIT],
  ["await fs.createReadStream('d/sub/f').toArray()", EDIT],
  ["await fs.openAsBlob('d/sub/f')", EDIT],
  ["fs.copyFileSync('d/sub/f', 'copy')", EDIT],
  ["try { fs.renameSync('d/sub', 'no/where') } catch {}", EDIT],
  ["fs.statSync('d/link')", EDIT],
  [
    "const file = await fs.promises.open('d/sub/f'); await file.stat(); await file.close()",
    (box) => fs.utimesSync(box.path('d/sub/f'), 1, 1),
  ],
  [`await (await import('${LIB}/index.js')).read('d/sub/*').toArray()`, EDIT],
  ["try { readFileSync('new') } catch {}", write('new')],
  ["fs.existsSync('new')", write('new')],
  ["await fs.promises.readdir('d')", write('d/new')],
  ["fs.readdirSync('d', { recursive: true })", write('d/sub/new')],
  ["fs.opendirSync('d').closeSync()", write('d/new')],
  ["fs.realpathSync.native('d/link')", relink],
  ["fs.readlinkSync('d/link')", relink],
  ["require('./d/outer.cjs')", write('d/inner.json')],
  ["require.resolve('./d/inner')", write('d/inner.js')],
  ["try { require('optional') } catch {}", write('node_modules/optional/index.js')],
  ["await import('installed'); require('installed')", write('node_modules/installed/index.js')],
  ["require('./d/outer.mjs')", write('d/inner.mjs')],
  ["await require('./d/late.cjs')", write('d/inner.mjs')],
  ["await import('../d/outer.mjs')", write('d/inner.mjs')],
  ["await import('../d/outer.cjs')", write('d/inner.json')],
  ["await import('../new.mjs').catch(() => {})", write('new.mjs')],
])('%s holds until what it read has changed', async (code, change) => {
  const { box, hazards, holds } = await watch(code)
  expect(hazards).toEqual([])
  box.write('unrelated', '')
  expect(await holds({})).toBe(true)
  expect(await holds(change(box))).toBe(false)
})

test.each([
  ['Date.now()', 'CLOCK'],
  ['new (class extends Date {})()', 'CLOCK'],
  ['Date()', 'CLOCK'],
  ['performance.now()', 'CLOCK'],
  ['process.hrtime.bigint()', 'CLOCK'],
  ['new Intl.DateTimeFormat().format()', 'CLOCK'],
  ["new Function('return Math.random()')()", 'RANDOMNESS'],
  ['crypto.randomUUID()', 'RANDOMNESS'],
  ["require('crypto').getRandomValues(new Uint8Array(1))", 'RANDOMNESS'],
  ["import { randomBytes } from 'node:crypto'; randomBytes(1)", 'RANDOMNESS'],
  ["await fetch('data:,')", 'NETWORK'],
  ["require('net').connect('no.sock').on('error', () => {})", 'NETWORK'],
  ["await promisify(require('child_process').exec)('true')", 'CHILD_PROCESS'],
  ["require('child_process').execSync('true')", 'CHILD_PROCESS'],
  ["fs.closeSync(fs.openSync('/dev/urandom'))", 'UNCHECKED_FILE'],
  ["fs.writeFileSync('x.node', ''); try { require('./x.node') } catch {}", 'NATIVE_CODE'],
])('%s is a hazard', async (code, hazard) => {
  expect((await watch(code)).hazards).toEqual([`UNKEPT_FOR_${hazard}`])
})

test('logging, writing, waiting and given dates read nothing, and dates are as they were', async () => {
  const { facts, hazards } = await watch(`
    import assert from 'node:assert'
    console.error('%o', { a: new Date(0) })
    require('node:process')
    console.time(); console.assert(true)
    fs.appendFileSync('log', 'text')
    await new Promise((resolve) => setTimeout(resolve, 1))
    const date = new Date(Date.UTC(2020, 0))
    assert(date instanceof Date && date.constructor === Date && structuredClone(date).constructor === Date)
    assert(new Intl.DateTimeFormat('en', { timeZone: 'UTC' }).format(date) === '1/1/2020')`)
  const readByNodesLoader = 'WATCH_REPORT_DEPENDENCIES'
  expect(facts.map(([, subject]) => subject).filter((name) => name !== readByNodesLoader)).toEqual([
    'HOME_OF_JOB',
  ])
  expect(hazards).toEqual([])
})
