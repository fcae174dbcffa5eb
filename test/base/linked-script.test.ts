import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Script } from 'node:vm'
import { expect, test } from 'vitest'
import { cacheOf, compileScript } from '../../dist/lib/base/linked-script.js'
import { ROOT, sandbox } from '../support/sandbox.js'

const LOADER = pathToFileURL(join(ROOT, 'dist/lib/base/linked-script.js'))

function cachedScript(source) {
  const box = sandbox({
    'a.js': source,
    'a.cache': cacheOf(Buffer.from(source), new Script(source).createCachedData()),
  })
  return { box, compile: () => compileScript(box.path('a.js')) }
}

test('a script that was edited is compiled again, though V8 would take its cache for one of the same length', () => {
  const { box, compile } = cachedScript('1 + 1')
  expect(compile().cachedDataRejected).toBe(false)
  box.write('a.js', '2 + 3')
  expect(compile().runInThisContext()).toBe(5)
})

test.each([
  ['damaged', (cache) => cache.fill(0xff, cache.length - 20)],
  ['cut', (cache) => cache.subarray(0, -8)],
  ['empty', () => ''],
])('V8 is not given a cache that is %s', (_, spoil) => {
  const { box, compile } = cachedScript('1 + 1')
  writeFileSync(box.path('a.cache'), spoil(readFileSync(box.path('a.cache'))))
  expect(compile().cachedDataRejected).toBeUndefined()
  expect(compile().runInThisContext()).toBe(2)
})

test("another Node's cache is not used", () => {
  const { box } = cachedScript('1 + 1')
  const code = `
    Object.defineProperty(process, 'arch', { value: 'other' })
    const { compileScript } = await import('${LOADER}')
    console.log(String(compileScript(process.argv[1]).cachedDataRejected))`
  const printed = execFileSync(process.execPath, ['--input-type=module', '-e', code, box.path('a.js')])
  expect(String(printed)).toBe('undefined\n')
})

test("V8 rejects none of the build's caches", () => {
  const folder = join(ROOT, 'dist/lib/linked')
  const scripts = readdirSync(folder)
    .filter((name) => name.endsWith('.js'))
    .map((name) => join(folder, name))
  const code = `
    const { compileScript } = await import('${LOADER}')
    console.log(process.argv.slice(1).filter((path) => compileScript(path).cachedDataRejected).join())`
  expect(scripts.length).toBeGreaterThan(5)
  expect(String(execFileSync(process.execPath, ['--input-type=module', '-e', code, ...scripts]))).toBe('\n')
})
