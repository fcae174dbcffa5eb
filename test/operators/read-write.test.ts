import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, createReadStream, readFileSync, statSync } from 'node:fs'
import { PassThrough, Readable, Writable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { brotliCompressSync, gunzipSync, gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { csv, lines, ndjson, read, records, toLines, toRecords, write } from '../../dist/lib/index.js'
import { upTo } from '../support/read.js'
import { BIN, ROOT, sandbox } from '../support/sandbox.js'

describe('read', () => {
  test('takes globs, files and streams in order, each decompressed', async () => {
    const { path } = sandbox({
      'a.log': 'one',
      'b.log': gzipSync('two\n'),
      'c.br': brotliCompressSync('three\n'),
    })
    const inputs = [
      path('*.log'),
      createReadStream(path('c.br')),
      Readable.from([gzipSync('four')]),
      Readable.from(['fi', 've']),
      path('a.log'),
    ]
    const stream = read(inputs)
    expect(await stream.toArray()).toEqual(['one', 'two', 'three', 'four', 'five'])
    expect(stream.files.map(({ codec }) => codec)).toEqual([null, 'gzip', 'brotli', 'gzip', null])
  })

  test('batches() gives the same records as arrays, and reads no further than it is asked', async () => {
    const path = sandbox().write('input', upTo(400_000).join('\n'))
    const batches = await read(path).batches().toArray()
    expect(batches.length).toBeGreaterThan(1)
    expect(batches.flat().join()).toBe(upTo(400_000).join())
    const stream = read(path)
    await once(stream, 'readable')
    await new Promise((resolve) => setTimeout(resolve, 50))
    expect(stream.destroy().files[0].records).toBeLessThan(50_000)
  })

  test.each([
    ['lines', lines(), 'a\nbb\r\nccc\n'],
    ['CSV', csv(), 'id,note\n1,"two\nlines"\n2,x\n'],
    ['a file that cannot be split', lines(), gzipSync('a\nb\n')],
  ])('ranges that tile %s give each record once', async (_name, format, content) => {
    const path = sandbox().write('input', content)
    const whole = await read(path, format).toArray()
    for (const cut of upTo(content.length)) {
      const ranges = [
        { path, start: 0, end: cut },
        { path, start: cut, end: Infinity },
      ]
      expect(await read(ranges, format).toArray()).toEqual(whole)
    }
  })

  test('a bad record fails it by file and line, or is skipped and reported', async () => {
    const path = sandbox().write('events', '{"a":1}\n{oops\n{"a":2}\n')
    await expect(read(path, ndjson()).toArray()).rejects.toThrow('events:2: bad record')
    const rejected = []
    const stream = read(path, ndjson(), { skipBad: 1, onReject: ({ line }) => rejected.push(line) })
    expect([await stream.toArray(), rejected]).toEqual([[{ a: 1 }, { a: 2 }], [2]])
  })

  test('a record that is null does not end the stream in silence', async () => {
    const path = sandbox().write('events', '1\nnull\n2\n')
    await expect(read(path, ndjson()).toArray()).rejects.toThrow('null')
  })

  test("a failure of the caller's stream is not salvaged as damage", async () => {
    const failure = new Error('connection lost')
    async function* source() {
      yield gzipSync(upTo(5000).join('\n')).subarray(0, 5000)
      throw failure
    }
    await expect(read(source(), lines(), { salvage: true }).toArray()).rejects.toBe(failure)
  })

  test('a signal ends it, and the silent stream that it waits on', async () => {
    const silent = new PassThrough()
    await expect(read(silent, lines(), { signal: AbortSignal.timeout(10) }).toArray()).rejects.toThrow(
      'aborted',
    )
    expect(silent.destroyed).toBe(true)
  })
})

describe('write', () => {
  test.each([
    ['out.tsv', [['a', 1], ['b']], 'a\t1\nb\n'],
    ['out.txt', ['lone', 5], 'lone\n5\n'],
    ['lines.json.log', ['C:\\logs\tx', ['a\tb', 1]], 'C:\\logs\tx\na\\tb\t1\n'],
    ['lone.csv.ndjson', ['a', 5], '"a"\n5\n'],
    [
      'out.csv',
      [
        { a: 1, b: '=x' },
        { b: 2, a: 3 },
      ],
      "a,b\n1,'=x\n3,2\n",
    ],
    ['out.jsonl', [{ id: 2n ** 63n }], '{"id":9223372036854775808}\n'],
    ['empty', [], ''],
  ])('%s', async (name, given, expected) => {
    const box = sandbox()
    await pipeline(given, write(box.path(name)))
    expect([box.read(name), box.list()]).toEqual([expected, [name]])
  })

  test('a file is compressed by its extension, and pairs keep their types in a record file', async () => {
    const { path } = sandbox()
    await pipeline(upTo(100_000), write(path('new/out.gz'), toLines()))
    expect(String(gunzipSync(readFileSync(path('new/out.gz'))))).toBe(`${upTo(100_000).join('\n')}\n`)
    const pairs = [[1n, new Date(0)]]
    await pipeline(pairs, write(path('out.zst'), toRecords()))
    expect(await read(path('out.zst'), records()).toArray()).toEqual(pairs)
    expect(() => write(path('out.bz2'))).toThrow('cannot write it')
  })

  test('it replaces a file only when told to, and only once the new one is complete', async () => {
    const box = sandbox({ out: 'old\n' })
    const path = box.path('out')
    chmodSync(path, 0o600)
    await expect(pipeline(['new'], write(path))).rejects.toThrow('overwrite: true')
    const replacing = () => write(path, toLines(), { overwrite: true })
    await expect(pipeline([...upTo(100_000), 'two\nlines'], replacing())).rejects.toThrow('Record 100001')
    expect([box.read('out'), box.list()]).toEqual(['old\n', ['out']])
    await pipeline(
      read(path).map((line) => `${line}er`),
      replacing(),
    )
    expect([box.read('out'), statSync(path).mode & 0o777]).toEqual(['older\n', 0o600])
  })

  test('a file that appears meanwhile is kept', async () => {
    const box = sandbox()
    const writer = write(box.path('out'))
    await new Promise((resolve) => writer.write('ours', resolve))
    box.write('out', 'theirs')
    await expect(pipeline([], writer)).rejects.toThrow('already exists')
    expect([box.read('out'), box.list()]).toEqual(['theirs', ['out']])
  })

  test('a stream is ended when all is well, and destroyed when it is not', async () => {
    const [good, bad] = [new PassThrough(), new PassThrough()]
    expect((await Promise.all([text(good), pipeline([['a', 1]], write(good))]))[0]).toBe('a\t1\n')
    await expect(pipeline([[1, 2, 3]], write(bad))).rejects.toThrow('must be [key, value]')
    expect([bad.destroyed, bad.writableEnded]).toEqual([true, false])
  })

  test('a stalled stream holds up the source, and its failure ends the pipeline', async () => {
    const stalled = new Writable({ write() {} })
    let taken = 0
    function* endless() {
      for (; ; taken++) yield 'x'.repeat(1000)
    }
    const writing = pipeline(endless(), write(stalled))
    await new Promise((resolve) => setTimeout(resolve, 200))
    expect(taken).toBeLessThan(3000)
    stalled.destroy(new Error('gone'))
    await expect(writing).rejects.toThrow('gone')
  })
})

test('importing the library starts no thread, and loads neither the bundler nor the command line', () => {
  const probe = `
    import { createRequire } from 'node:module'
    let threads = 0
    process.on('worker', () => threads++)
    await import('riffle-mr')
    await new Promise(setImmediate)
    console.log(threads, Object.keys(createRequire(${JSON.stringify(BIN)}).cache).filter((path) => /esbuild|commander|napi/.test(path)))`
  expect(String(execFileSync(process.execPath, ['--input-type=module', '-e', probe], { cwd: ROOT }))).toBe(
    '0 []\n',
  )
})
