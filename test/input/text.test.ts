import { appendFileSync, renameSync, truncateSync } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { codecNamed, codecNames } from '../../dist/codecs/registry.js'
import { accessLog, csv, keyValues, lines, logfmt, multiline, ndjson, syslog } from '../../dist/lib/index.js'
import { readAll, readSplits, tasksFor, upTo } from '../support/read.js'
import { sandbox } from '../support/sandbox.js'

const read = (content, options = {}, name = 'input') =>
  readAll(sandbox().write(name, content), lines(), options)

describe('encodings', () => {
  const text = 'naïve\r\n日本語 😀\nlast'
  const utf16 = Buffer.from(`\ufeff${text}`, 'utf16le')

  test.each([
    ['UTF-8 with a mark', Buffer.from(`\ufeff${text}`)],
    ['UTF-16LE', utf16],
    ['UTF-16BE', Buffer.from(utf16).swap16()],
    ['gzipped UTF-16', gzipSync(utf16)],
  ])('%s reads as its UTF-8 twin does', async (_name, bytes) => {
    for (const splitBytes of [1, 5, 1000])
      expect((await read(bytes, { splitBytes })).records).toEqual(['naïve', '日本語 😀', 'last'])
  })

  test('Latin-1 is a bad record until it is named', async () => {
    const bytes = Buffer.from('plain\ncafé\n', 'latin1')
    await expect(read(bytes)).rejects.toThrow(/input:2: bad record: it is not valid UTF-8.*\{ encoding \}/)
    expect((await read(bytes, { encoding: 'windows-1252' })).records).toEqual(['plain', 'café'])
  })

  test('a hole of NULs at the start is skipped and counted, at any split size', async () => {
    for (const splitBytes of [7, 100, 5000]) {
      const { records, accounts } = await read(`${'\0'.repeat(1000)}one\ntwo\n`, { splitBytes })
      expect([records, accounts[0].holeBytes]).toEqual([['one', 'two'], 1000])
    }
  })
})

test('keyValues() cuts at the first tab', async () => {
  const { records } = await readAll(sandbox().write('input', 'a\tb\tc\nd\n\te\n'), keyValues())
  expect(records).toEqual([
    ['a', 'b\tc'],
    ['d', ''],
    ['', 'e'],
  ])
})

describe('compressed files', () => {
  const text = upTo(20_000).map((number) => `line ${number}`)
  const whole = gzipSync(`${text.join('\n')}\n`)

  test('content decides the codec, not the name', async () => {
    expect((await read(whole, {}, 'x.log')).records).toEqual(text)
    expect((await read('plain\n', {}, 'x.gz')).records).toEqual(['plain'])
  })

  test('a cut file fails by name, and salvage keeps only whole lines', async () => {
    const cut = whole.subarray(0, whole.length >> 1)
    await expect(read(cut, {}, 'cut.gz')).rejects.toThrow(/cut\.gz.*gzip.*\{ salvage \}/s)
    const { records, accounts } = await read(cut, { salvage: true })
    expect(records.length).toBeGreaterThan(5000)
    expect(records).toEqual(text.slice(0, records.length))
    expect(accounts[0].damage).toMatch('gzip')
  })

  const samples = [
    [lines(), (n) => `line ${n}`],
    [csv(), (n) => (n === 1 ? 'id,name' : `${n},"row\n${n}"`)],
    [ndjson(), (n) => `{"id":${n}}`],
    [logfmt(), (n) => `id=${n} msg="a b"`],
    [syslog(), (n) => `<34>1 2024-05-01T10:00:00Z host app ${n} - - message`],
    [multiline(), (n) => `2024-05-01 10:00:00 ERROR ${n}\n\tat frame`],
    [accessLog(), (n) => `10.0.0.1 - - [01/May/2024:10:00:00 +0000] "GET /${n} HTTP/1.1" 200 ${n}`],
  ]

  test.each(codecNames().filter((name) => codecNamed(name).compress))(
    'every format reads %s',
    async (name) => {
      const codec = codecNamed(name)
      const { write } = sandbox()
      for (const [format, lineOf] of samples) {
        const plain = Buffer.from(`${upTo(50).map(lineOf).join('\n')}\n`)
        const stored = await buffer(
          codec.compress(
            (async function* () {
              yield plain
            })(),
          ),
        )
        const expected = (await readAll(write('plain', plain), format)).records
        expect(expected.length).toBeGreaterThanOrEqual(49)
        const path = write(`stored${codec.extensions[0]}`, stored)
        expect((await readAll(path, format, { splitBytes: 60 })).records).toEqual(expected)
      }
    },
  )
})

describe('a file that changes after it was planned', () => {
  async function readAfter(change) {
    const box = sandbox({ log: 'one\ntwo\nthr' })
    const tasks = await tasksFor(box.path('log'), lines(), { splitBytes: 4 })
    change(box.path('log'), box)
    return readSplits(
      tasks.flatMap((task) => task.splits),
      lines(),
    )
  }

  test('one that grows is read to the end of the record at its planned end', async () => {
    const { records } = await readAfter((path) => appendFileSync(path, 'ee\nfour\n'))
    expect(records).toEqual(['one', 'two', 'three'])
  })

  test.each([
    ['truncated', (path) => truncateSync(path, 4)],
    ['replaced', (path, box) => renameSync(box.write('new', 'one\ntwo\nthree\n'), path)],
    ['removed', (path) => renameSync(path, `${path}.1`)],
  ])('one that is %s is an error', async (how, change) => {
    await expect(readAfter(change)).rejects.toThrow(`log: the file was ${how}`)
  })
})
