// Names and globs in an object store, which here is a list of keys. The disk's own listing is the model.

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { isHidden } from '../../dist/lib/input/hidden-names.js'
import { listInputs } from '../../dist/lib/input/listing.js'
import { ObjectLister } from '../../dist/lib/input/object-listing.js'
import { sandbox } from '../support/sandbox.js'

const ROOT = 's3://bucket/'

function storeOf(keys) {
  const paths = keys.map((key) => ROOT + key)
  const file = (identity) => ({ kind: 'file', size: 1, identity, changedMs: 0 })
  const store = {
    listings: [],
    canonical: async (path) => path,
    stat: async (path) => (paths.includes(path) ? file(path) : undefined),
    hasObject: async (path) => paths.includes(path),
    async *listFrom(start, isDeep) {
      store.listings.push(start.slice(ROOT.length))
      const shortened = (path) => (isDeep ? path : start + path.slice(start.length).replace(/\/.*/s, '/'))
      for (const path of new Set(paths.filter((one) => one.startsWith(start)).map(shortened)))
        yield {
          path,
          info:
            paths.includes(path) && isDeep
              ? file(path)
              : { ...file(path), kind: path.endsWith('/') ? 'folder' : 'file' },
        }
    },
  }
  return store
}

async function found(store, input) {
  const matches = await new ObjectLister(store, isHidden).find(ROOT + input)
  return [...new Set(matches.flatMap(({ files }) => files.map(({ path }) => path.slice(ROOT.length))))].sort()
}

test('a glob finds the objects that it would find as files', async () => {
  const folders = ['a', 'ab', '.dot', '_temporary']
  const keys = [
    [],
    ...folders.map((one) => [one]),
    ...folders.flatMap((one) => folders.map((two) => [one, two])),
  ].flatMap((path) => ['a.log', 'b.gz', '.b.gz', '_SUCCESS'].map((name) => [...path, name].join('/')))
  const box = sandbox(Object.fromEntries(keys.map((key) => [`top/${key}`, 'x'])))
  const store = storeOf(keys.map((key) => `top/${key}`))
  const part = fc.constantFrom(
    'a',
    'ab',
    '.dot',
    '*',
    '**',
    'a*',
    '?',
    '*.gz',
    '.*',
    '_*',
    '[ab].*',
    '{a,b}*',
    'a.log',
  )
  const glob = fc.tuple(fc.array(part, { minLength: 1, maxLength: 4 }), fc.constantFrom('', '', '/'))
  await fc.assert(
    fc.asyncProperty(glob, async ([parts, end]) => {
      const input = `top/${parts.join('/')}${end}`
      fc.pre(!(end && /^[^*?[{]*$/.test(input))) // the disk takes `file/` for the file
      const { files } = await listInputs([`${box.folder}/${input}`]).catch(() => ({ files: [] }))
      expect(await found(store, input)).toEqual(
        files.map(({ name }) => name.slice(box.folder.length + 1)).sort(),
      )
    }),
    { seed: 7, numRuns: 600 },
  )
})

test('keys that no disk could hold are found', async () => {
  const keys = ['in/../up', 'in/./here', 'in//twice', 'in/f', 'in/f/g', 'in/slash/']
  const store = storeOf(keys)
  for (const input of ['in', 'in/', 'in/*', 'in/**', '**']) expect(await found(store, input)).toEqual(keys)
  expect(await found(store, 'in//t*')).toEqual(['in//twice'])
  expect(await found(store, 'in/f')).toEqual(['in/f'])
  expect(await found(store, 'in/f/')).toEqual(['in/f/g'])
})

test('only what a glob can match is listed', async () => {
  const store = storeOf(
    ['eu', 'us'].flatMap((region) => ['11', '12'].map((month) => `logs/${region}/2026/${month}/a.gz`)),
  )
  expect(await found(store, 'logs/*/2026/12/a*')).toHaveLength(2)
  expect(store.listings).toEqual(['logs/', 'logs/eu/2026/12/a', 'logs/us/2026/12/a'])
})

test('many folders are listed together if they hold little, and each by itself if they hold much', async () => {
  for (const [filesEach, listings] of [
    [2, 2],
    [100, 42],
  ]) {
    const keys = Array.from({ length: 40 * filesEach }, (_, at) => `in/${at % 40}/${Math.floor(at / 40)}`)
    const store = storeOf(keys)
    expect(await found(store, 'in/*/1')).toHaveLength(40)
    expect(store.listings).toHaveLength(listings)
  }
})
