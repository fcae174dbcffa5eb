import { statSync, symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { identityOf } from '../../dist/lib/storage/local-disk.js'
import { inside, isWithin, splitPath } from '../../dist/lib/storage/paths.js'
import { sandbox } from '../support/sandbox.js'

test.each([
  ['/', 'a'],
  ['/a/', 'a'],
  ['/a\\b/', 'c\\d'],
  ['hdfs://host:9000/', 'a'],
  ['hdfs:///a/', 'b'],
])('%s and %s join and split', (folder, name) => {
  expect(inside(folder, name)).toBe(folder + name)
  expect(splitPath(folder + name)).toEqual({ folder, name })
})

test.each([
  ['/a', '/a', true],
  ['/a/b', '/', true],
  ['/ab', '/a', false],
  ['/A/b', '/a', false],
  ['/a\\b', '/a', false],
  ['hdfs://host/a/b', 'hdfs://host/a', true],
])('%s within %s: %s', (path, folder, expected) => {
  expect(isWithin(path, folder)).toBe(expected)
})

test.each([0n, -1n, 2n ** 64n - 1n])(
  'on a drive that numbers every file %s, paths tell them apart',
  (ino) => {
    const box = sandbox({ a: '', b: '' })
    symlinkSync('a', box.path('link'))
    const identity = (name) =>
      identityOf(box.path(name), Object.assign(statSync(box.path(name), { bigint: true }), { ino }))
    expect(identity('a')).not.toBe(identity('b'))
    expect(identity('link')).toBe(identity('a'))
  },
)
