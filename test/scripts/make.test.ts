import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { ROOT, sandbox } from '../support/sandbox.js'

const BUILD = `
  import { cpSync } from 'node:fs'
  import { make } from '${pathToFileURL(join(ROOT, 'scripts/make.js'))}'
  make('out', ['src'], () => {
    cpSync('src', 'out', { recursive: true })
    console.log('built')
    if (process.argv[2] === 'fail') process.exit(1)
  })`

/** A project that has been built once. `builds()` says whether building it again did any work. */
function builtProject() {
  const box = sandbox({ 'build.mjs': BUILD, 'src/a': 'one' })
  const builds = (...args) =>
    spawnSync(process.execPath, ['build.mjs', ...args], { cwd: box.folder }).stdout.includes('built')
  expect(builds()).toBe(true)
  return { path: box.path, builds }
}

test('a build is skipped until an input changes', () => {
  const { path, builds } = builtProject()
  expect(builds()).toBe(false)
  writeFileSync(path('src/a'), 'two')
  expect(builds()).toBe(true)
  expect(readFileSync(path('out/a'), 'utf8')).toBe('two')
})

test('the output of a source that has moved is not kept', () => {
  const { path, builds } = builtProject()
  renameSync(path('src/a'), path('src/b'))
  builds()
  expect(readdirSync(path('out'))).toEqual(['b'])
})

test('an output that was edited or removed is built again', () => {
  const { path, builds } = builtProject()
  writeFileSync(path('out/a'), 'two')
  expect(builds()).toBe(true)
  rmSync(path('out'), { recursive: true })
  expect(builds()).toBe(true)
})

test('a build that failed is tried again', () => {
  const { path, builds } = builtProject()
  rmSync(path('out'), { recursive: true })
  builds('fail')
  expect(builds()).toBe(true)
})
