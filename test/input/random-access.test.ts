import { createReadStream, truncateSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { read } from '../../dist/lib/index.js'
import { footerFile, footerFormat } from '../support/footer-format.js'
import { jobText, sandbox } from '../support/sandbox.js'

const FILE = footerFile([['a', 'b'], ['c'], ['a', 'd']])
const JOB = jobText(`input: (${footerFormat})(), map: (word, emit) => emit(word, 1), combine: r.sum`)

/** The one record that `ask` makes of a file's source. */
async function asked(path, ask) {
  async function* readOne(source) {
    yield { records: [await ask(source)], place: () => ({ offset: 0 }) }
  }
  const [record] = await read(path, {
    name: 'asking',
    text: false,
    splittable: false,
    read: readOne,
  }).toArray()
  return record
}

test('read() gives the records of a file with a footer, whole or in ranges', async () => {
  const path = sandbox({ file: FILE }).path('file')
  const ranges = [0, 9].map((start) => ({ path, start, end: start ? FILE.length : 9 }))
  expect(await read(path, footerFormat()).toArray()).toEqual([...'abcad'])
  expect(await read(ranges[0], footerFormat()).toArray()).toEqual([...'ab'])
  expect(await read(ranges[1], footerFormat()).toArray()).toEqual([...'cad'])
})

test.each([[[]], [['--split-size', '8']], [['--state', 'state']]])(
  'a job reads a footer (%j)',
  async (flags) => {
    const box = sandbox({ 'job.ts': JOB, file: FILE })
    const { stdout } = await box.riffle(['run', 'job.ts', 'file', ...flags])
    expect(stdout).toBe('a\t2\nb\t1\nc\t1\nd\t1\n')
  },
)

test('a pipe and a compressed file are refused by name', async () => {
  const box = sandbox({ 'job.ts': JOB, file: FILE, 'file.gz': gzipSync(FILE) })
  const compressed = /file\.gz: the footer format needs random access, which a compressed file cannot give/
  await expect(read(box.path('file.gz'), footerFormat()).toArray()).rejects.toThrow(compressed)
  await expect(read(createReadStream(box.path('file')), footerFormat()).toArray()).rejects.toThrow(/a pipe/)
  expect((await box.riffle(['run', 'job.ts', 'file.gz', '--split-size', '8'])).stderr).toMatch(compressed)
  expect((await box.riffle(['run', 'job.ts', '-'], { input: FILE })).stderr).toMatch(
    /stdin: .* a pipe cannot/,
  )
})

test('a read stops at the size that was listed, and a file that shrinks is an error', async () => {
  const box = sandbox({ file: 'abcdef' })
  const path = box.path('file')
  const text = async (offset, length) => String(await asked(path, (source) => source.readAt(offset, length)))
  expect([await text(4, 2 ** 40), await text(6, 1), await text(99, 1)]).toEqual(['ef', '', ''])
  await expect(text(-4, 4)).rejects.toThrow(/file: the format asked for 4 bytes at offset -4/)
  const grow = (source) => box.write('file', 'abcdefgh') && source.readAt(4, 9)
  expect(String(await asked(path, grow))).toBe('ef')
  const shrink = (source) => truncateSync(path, 5) ?? source.readAt(4, 2)
  await expect(asked(path, shrink)).rejects.toThrow(/was truncated while/)
})
