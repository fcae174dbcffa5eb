import { readdirSync, statSync, symlinkSync } from 'node:fs'
import { basename, dirname, relative } from 'node:path'
import { Readable } from 'node:stream'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Committer } from '../../dist/lib/output/committer.js'
import { createOutputFile } from '../../dist/lib/output/part-files.js'
import { localDisk } from '../../dist/lib/storage/local-disk.js'
import { example, sandbox } from '../support/sandbox.js'

async function staged(box, names, overwrite = false) {
  const committer = await Committer.check(box.path('out'), overwrite)
  await committer.begin()
  onTestFinished(() => committer.abort())
  for (const name of names)
    await createOutputFile(`${committer.folderOf('attempt')}/${name}`, Readable.from([Buffer.from('new')]))
  await committer.commitTask('attempt', names)
  return committer
}

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => statSync(`${folder}/${name}`).isFile())
    .sort()

function replace(name, make) {
  const standIn = make(localDisk[name])
  const spy = vi.spyOn(localDisk, name).mockImplementation(standIn)
  onTestFinished(() => spy.mockRestore())
}

/** As on macOS, a partition is found under the spelling that it was first made with. */
function ignoreCase() {
  const stored = (path) => path.replace(/k=A/, 'k=a')
  for (const name of ['makeFolder', 'create', 'stat', 'list'])
    replace(name, (real) => (path, other) => real(stored(path), other))
  replace('rename', (real) => (from, to) => real(stored(from), stored(to)))
}

test('--overwrite replaces partitions at any depth, and leaves no stale one', async () => {
  const box = sandbox({
    'out/_SUCCESS': '',
    'out/day=1/k=a%2Fb/part-r-00000.csv': 'old',
    'out/day=1/k=a%2Fb/.part-r-00000.csv.crc': '',
    'out/day=2/k=/part-r-00003.csv': 'old',
  })
  await (await staged(box, ['day=1/k=a%2Fb/part-r-00000.csv'], true)).commit()
  expect(filesIn(box.path('out'))).toEqual(['_SUCCESS', 'day=1/k=a%2Fb/part-r-00000.csv'])
  expect(box.read('out/day=1/k=a%2Fb/part-r-00000.csv')).toBe('new')
})

test.each([
  ['day=1/notes.txt', 'day=1/notes.txt'],
  ['day=1/more/part-r-00000', 'day=1/more'],
  ['day=1/_SUCCESS', 'day=1/_SUCCESS'],
  ['day=2/part-r-00000.bak', 'day=2/part-r-00000.bak'],
  ['k=v', 'k=v'],
  ['=v/part-r-00000', '=v'],
])('--overwrite refuses an output that also holds %s', async (name, named) => {
  const box = sandbox({ 'out/day=1/part-r-00000': 'old', [`out/${name}`]: 'mine' })
  await expect(staged(box, [], true)).rejects.toThrow(`holds '${named}'`)
})

test('--overwrite refuses an input that is a link into a partition', async () => {
  const box = sandbox({ 'out/day=1/part-r-00000': 'old\n', 'in/a': 'a\n' })
  symlinkSync(box.path('out/day=1/part-r-00000'), box.path('in/b'))
  const { stderr } = await box.riffle(['run', example('wordcount.ts'), 'in', '-o', 'out', '--overwrite'])
  expect(stderr).toContain('holds the input in/b')
})

test('every folder is flushed before the output is renamed', async () => {
  const box = sandbox()
  const committer = await staged(box, ['a=1/b=1/part-r-00000', 'a=1/b=2/part-r-00000', 'a=2/part-r-00000'])
  const root = `${dirname(dirname(committer.folderOf('attempt')))}/new`
  const calls = []
  for (const name of ['syncFolder', 'rename']) {
    replace(name, (real) => (path, to) => {
      calls.push(name === 'rename' ? `rename ${basename(to)}` : relative(root, path))
      return real(path, to)
    })
  }
  await committer.commit()
  expect(calls.slice(0, calls.indexOf('rename out')).sort()).toEqual(['', 'a=1', 'a=1/b=1', 'a=1/b=2', 'a=2'])
})

test.runIf(process.platform === 'linux')('folders that differ in case are kept apart', async () => {
  const box = sandbox()
  await (await staged(box, ['k=a/part-r-00000', 'k=A/part-r-00000'])).commit()
  expect(box.list('out')).toEqual(['_SUCCESS', 'k=A', 'k=a'])
})

test.each([
  ['one name', 'k=A/n=1/part-r-00000'],
  ['two names', 'k=A/n=1/part-r-00001'],
  ['two folders', 'k=A/n=2/part-r-00000'],
])('they are refused on a disk that takes them for one: files of %s', async (_, second) => {
  const box = sandbox()
  ignoreCase()
  await expect(staged(box, ['k=a/n=1/part-r-00000', second])).rejects.toThrow(
    /This disk takes 'k=[aA].*differs only in letter case/,
  )
})
