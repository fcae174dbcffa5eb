// A process is killed at each request of its commit that changes anything, and the next job starts from what is left.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { read } from '../../dist/lib/index.js'
import { Committer } from '../../dist/lib/output/committer.js'
import { example, ROOT } from '../support/sandbox.js'
import { bucket, first, HANG_UP, is } from './bucket.js'

const OLD = { _SUCCESS: '', 'k=1/part-r-00000': 'old 1\n', 'k=3/part-r-00000': 'old 3\n' }
const NEW = { _SUCCESS: '', 'k=1/part-r-00000': 'new 1\n', 'k=2/part-r-00000': 'new 2\n' }
const CLAIM = 'lake/out/_riffle-commit'
const CHANGES = /^(?:Put|Complete|Delete|DeleteMany)$/

const moduleUrl = (name) => JSON.stringify(pathToFileURL(join(ROOT, 'dist/lib/output', name)))
const JOB = `
  import { Committer } from ${moduleUrl('committer.js')}
  import { createOutputFile } from ${moduleUrl('part-files.js')}
  const { _SUCCESS, ...files } = ${JSON.stringify(NEW)}
  const committer = await Committer.check(process.argv[1], process.argv[2] === 'true')
  await committer.begin()
  for (const name in files) await createOutputFile(committer.folderOf('a') + '/' + name, [Buffer.from(files[name])])
  await committer.commitTask('a', Object.keys(files))
  await committer.commit()`

const under = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`lake/out/${name}`, text]))

/** Runs a job until a request that `isFatal` has been carried out. Resolves with whether there was one. */
async function killedJob(store, overwrite, isFatal) {
  const child = spawn(
    process.execPath,
    ['--input-type=module', '-e', JOB, store.url('lake/out'), String(overwrite)],
    {
      stdio: ['ignore', 'ignore', 'inherit'],
    },
  )
  let isKilled = false
  store.fault = async (request, pass) => {
    if (isKilled) return HANG_UP
    if (!isFatal(request)) return undefined
    isKilled = true
    await pass()
    child.kill('SIGKILL')
    return HANG_UP
  }
  const [status] = await once(child, 'exit')
  await expect.poll(() => store.underWay).toBe(0)
  store.fault = undefined
  expect(status).toBe(isKilled ? null : 0)
  return isKilled
}

/** The claim then names a process that this machine knows nothing of. */
async function asIfFromAnotherMachine(store, isSilent = true) {
  const claim = JSON.parse(await store.get(CLAIM))
  await store.put(CLAIM, JSON.stringify({ ...claim, holder: claim.holder.replace(/^\w+/, '00000000') }))
  const isForeign = ({ body }) => body.includes('"00000000-')
  store.fault = async ({ operation, key }, pass) => {
    if (operation !== 'Get' || key !== CLAIM) return undefined
    const reply = await pass()
    const agedMs = isSilent && isForeign(reply) ? 60_000 : 0
    return {
      ...reply,
      headers: { ...reply.headers, 'last-modified': new Date(Date.now() - agedMs).toUTCString() },
    }
  }
}

const linesOf = (files) => Object.values(files).join('').split('\n').slice(0, -1)

test.each([
  ['a new output', {}],
  ['an output that is replaced', OLD],
])('%s is whole, absent or refused after a kill at each step, and is then mended', async (_, old) => {
  const overwrite = old === OLD
  const states = new Set()
  for (let step = 0; ; step++) {
    const store = await bucket(under(old))
    let changes = -1
    const isFatal = ({ operation, key }) =>
      CHANGES.test(operation) && (changes >= 0 || key === CLAIM) && ++changes === step
    if (!(await killedJob(store, overwrite, isFatal))) break

    const { '_riffle-commit': claim, ...left } = await store.texts('lake/out/')
    const reading = read(store.url('lake/out')).toArray()
    if ('_SUCCESS' in left) {
      expect([old, NEW]).toContainEqual(left)
      expect(await reading).toEqual(linesOf(left))
    } else {
      await expect(reading).rejects.toThrow('is not whole')
    }
    states.add('_SUCCESS' in left ? linesOf(left)[0] : 'refused')

    if (claim && step % 2 === 1) await asIfFromAnotherMachine(store)
    await Committer.check(store.url('lake/out'), true)
    const wasPlanned = store.sent('Put').some(({ key }) => key.endsWith('/plan'))
    const isNew = overwrite ? wasPlanned : '_SUCCESS' in left
    expect(await store.texts(), `step ${step}`).toEqual(under(isNew ? NEW : old))
    expect(await store.uploads()).toEqual([])
  }
  expect(states).toEqual(new Set(['refused', 'new 1', ...(overwrite ? ['old 1'] : [])]))
})

test('an output that is not whole is refused by any name, and its neighbours are not', async () => {
  const store = await bucket({ ...under(OLD), 'lake/other/a': 'a\n' }, { in: 'a\n' })
  await killedJob(store, true, is('Complete'))
  const inputs = [
    '',
    'lake',
    'lake/*',
    'lake/out/k=1',
    'lake/out/k=1/part-r-00000',
    'lake/*/k=1/*',
    'l*/**/part*',
    'lake/out/k=*',
  ]
  for (const input of inputs)
    await expect(read(store.url(input)).toArray(), input).rejects.toThrow(
      `${store.url('lake/out')} is not whole`,
    )
  for (const input of ['lake/other', 'lake/*/a', '**/a'])
    expect(await read(store.url(input)).toArray()).toEqual(['a'])
  expect(
    await store.failure(['run', example('wordcount.ts'), 'in', '--files', store.url('lake/out')]),
  ).toContain('is not whole')
})

test('the same command succeeds after its commit was cut short', async () => {
  const store = await bucket({}, { in: 'a\n' })
  const args = ['run', example('wordcount.ts'), 'in', '-o', store.url('out')]
  const { child, done } = store.box.start(args, { input: '' })
  store.fault = first(1, is('Complete'), (pass) => pass().finally(() => child.kill('SIGKILL') && done))
  await done
  await store.riffle(args)
  expect(await store.texts()).toEqual({ 'out/_SUCCESS': '', 'out/part-r-00000': 'a\t1\n' })
})

test('the uploads of a job that was killed before its commit are aborted by the next', async () => {
  const store = await bucket()
  await killedJob(store, false, ({ operation, key }) => operation === 'UploadPart' && key.includes('k=2'))
  expect(await store.uploads()).toHaveLength(2)
  await Committer.check(store.url('lake/out'), false)
  expect([await store.keys(), await store.uploads()]).toEqual([[], []])
})

test('a claim that is being renewed is waited for', async () => {
  const store = await bucket(under(OLD))
  await killedJob(store, true, is('Complete'))
  await asIfFromAnotherMachine(store, false)
  store.requests = []
  const checking = Committer.check(store.url('lake/out'), true)
  await expect.poll(() => store.sent('Get').length, { timeout: 10_000 }).toBeGreaterThan(2)
  expect(store.requests.filter(({ operation }) => CHANGES.test(operation))).toEqual([])
  await asIfFromAnotherMachine(store)
  await checking
  expect(await store.texts()).toEqual(under(NEW))
})

test('a commit whose uploads have expired stays refused, until it is replaced', async () => {
  const store = await bucket(under(OLD))
  await killedJob(store, true, ({ operation, key }) => operation === 'Delete' && key.endsWith('_SUCCESS'))
  await (await store.uploads())[0].abort()
  await expect(Committer.check(store.url('lake/out'), false)).rejects.toThrow('already exists')
  await expect(read(store.url('lake/out')).toArray()).rejects.toThrow('is not whole')
  await killedJob(store, true, () => false)
  expect(await store.texts()).toEqual(under(NEW))
})

test('a copy of a folder that is not whole can be replaced, and its original can still be mended', async () => {
  const store = await bucket(under(OLD))
  await killedJob(store, true, is('Complete'))
  for (const [name, text] of Object.entries(await store.texts('lake/out/')))
    await store.put(`copy/${name}`, text)
  await expect(read(store.url('copy')).toArray()).rejects.toThrow('is not whole')
  await store.riffle(['sort', '-o', store.url('copy'), '--overwrite'], { input: 'a\n' })
  expect(await store.texts('copy/')).toEqual({ _SUCCESS: '', 'part-r-00000': 'a\n' })
  await Committer.check(store.url('lake/out'), true)
  expect(await store.texts('lake/out/')).toEqual(NEW)
})

test('a plan that reaches outside its output is not carried out', async () => {
  const store = await bucket({ ...under(OLD), precious: 'mine' })
  await killedJob(store, true, ({ key }) => key.endsWith('/plan'))
  const key = (await store.keys()).find((one) => one.endsWith('/plan'))
  await store.put(key, JSON.stringify({ ...JSON.parse(await store.get(key)), stale: ['precious'] }))
  await expect(Committer.check(store.url('lake/out'), true)).rejects.toThrow('planned for another place')
  expect(await store.keys()).toContain('precious')
})
