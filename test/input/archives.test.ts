import { appendFileSync, createReadStream, readFileSync, statSync } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { BUILT_IN } from '../../dist/codecs/built-in.js'
import { csv, InputError, lines, read } from '../../dist/lib/index.js'
import { listInputs } from '../../dist/lib/input/listing.js'
import { oneTaskForEachStream } from '../../dist/lib/input/planner.js'
import { readAt } from '../../dist/lib/input/stored-bytes.js'
import { localDisk } from '../../dist/lib/storage/local-disk.js'
import { hasArchivers, python, shell } from '../support/archives.js'
import { readAll, readSplits, tasksFor, upTo } from '../support/read.js'
import { sandbox } from '../support/sandbox.js'

const numbered = (name, count) => upTo(count).map((n) => `${name} ${n} ${(n * 2654435761) % 2 ** 32}`)
const textOf = (records) => records.map((record) => `${record}\n`).join('')
const recordsOf = (input, options = {}) => read(input, lines(), options).toArray()

async function namesIn(box, input) {
  const { files } = await listInputs([box.path(input)])
  return files.map(({ name }) => name.slice(box.folder.length + 1))
}

const LONG = `${'deep/'.repeat(40)}größe ${'x'.repeat(120)}.log`
const FILES = {
  'z.log': 'z1\nz2',
  'a.log.gz': gzipSync('a1\n'),
  'empty.log': '',
  [LONG]: 'long\n',
  'big.log': textOf(numbered('big', 30_000)),
}
const NAMES = Object.keys(FILES)
const RECORDS = ['z1', 'z2', 'a1', 'long', ...numbered('big', 30_000)]
const WORDS = NAMES.map((name) => `'${name}'`).join(' ')
const eachIn = (open, add) =>
  `with ${open} as archive:\n  for name in ${JSON.stringify(NAMES)}: archive.${add}(name)`

describe.skipIf(!hasArchivers)('an archive is a folder', () => {
  test.each([
    ['b.tar', (box) => shell(box, `tar cf b.tar ${WORDS}`)],
    ['b.tgz', (box) => shell(box, `tar czf b.tgz ${WORDS}`)],
    ['pax.TAR.GZ.1', (box) => shell(box, `tar czf pax.TAR.GZ.1 --format pax ${WORDS}`)],
    ['b.tar.bz2', (box) => python(box, eachIn("tarfile.open('b.tar.bz2', 'w:bz2')", 'add'))],
    [
      'b.txz',
      (box) => python(box, eachIn("tarfile.open('b.txz', 'w:xz', format=tarfile.GNU_FORMAT)", 'add')),
    ],
    ['b.zip', (box) => shell(box, `zip b.zip ${WORDS}`)],
    ['stored.zip', (box) => shell(box, `zip -0 stored.zip ${WORDS}`)],
    ['zip64.zip', (box) => shell(box, `zip -fz zip64.zip ${WORDS}`)],
    ['descriptors.zip', (box) => shell(box, `zip - ${WORDS} | cat > descriptors.zip`)],
    [
      'bzip2.zip',
      (box) => python(box, eachIn("zipfile.ZipFile('bzip2.zip', 'w', zipfile.ZIP_BZIP2)", 'write')),
    ],
  ])('%s gives its members in their order, at any split size', async (name, make) => {
    const box = sandbox(FILES)
    make(box)
    expect(await namesIn(box, name)).toEqual(NAMES.map((member) => `${name}/${member}`))
    for (const splitBytes of [undefined, 50_000])
      expect((await readAll(box.path(name), lines(), { splitBytes })).records).toEqual(RECORDS)
  })

  // Both codecs of .lz4 are among them.
  test.each(BUILT_IN.filter(({ compress }) => compress))('a tar under $name', async (codec) => {
    const box = sandbox(FILES)
    shell(box, `tar cf b.tar ${WORDS}`)
    const stored = await buffer(codec.compress(createReadStream(box.path('b.tar'))))
    expect(await recordsOf(box.write(`b.tar${codec.extensions[0]}`, stored))).toEqual(RECORDS)
  })

  test('a folder, a glob and another archive may hold one, and a file that is only named like one is a file', async () => {
    const box = sandbox({ a: 'a\n', 'in/1.log': '1\n', 'in/3.zip': 'text\n', 'in/4.tgz': gzipSync('gzip\n') })
    shell(box, 'tar czf a.tgz a && zip a.zip a.tgz && tar cf in/2.tar a.zip a')
    expect(await namesIn(box, 'in')).toEqual([
      'in/1.log',
      'in/2.tar/a.zip/a.tgz/a',
      'in/2.tar/a',
      'in/3.zip',
      'in/4.tgz',
    ])
    expect(await recordsOf([box.path('in/*'), box.path('in/2.tar/')])).toEqual([
      '1',
      'a',
      'a',
      'text',
      'gzip',
    ])
    expect(await recordsOf(box.path('in/2.tar/a.zip/a.tgz/a'))).toEqual(['a'])
  })

  test.each(['tar cf b.tar -C in .', 'cd in && zip -r ../b.tar .'])(
    'paths and globs go on into: %s',
    async (make) => {
      const names = [
        'a.log',
        'a[1].txt',
        'd/b.log',
        'd/e/c.log',
        'd/e/c.txt',
        '_.log',
        '.env',
        'd/._b.log',
        'd/_SUCCESS',
        '.git/x.log',
      ]
      const box = sandbox(Object.fromEntries(names.map((name) => [`in/${name}`, name])))
      shell(box, make)
      const globs = [
        '',
        '*',
        '*.log',
        '**/*.log',
        'd',
        'd/',
        'd/*/c.{log,txt}',
        'a[1].txt',
        '.env',
        '.*',
        'd/_*',
        '**/e',
      ]
      for (const glob of globs) {
        const [packed, unpacked] = [box.path('b.tar', glob), box.path('in', glob)]
        expect((await recordsOf(packed)).sort(), glob).toEqual((await recordsOf(unpacked)).sort())
      }
      expect(await recordsOf(box.path('*.tar/d/b.log'))).toEqual(['d/b.log'])
      await expect(recordsOf(box.path('b.tar/c.log'))).rejects.toThrow('b.tar/c.log does not exist')
    },
  )

  test("macOS's extras are skipped, but an archive of only a hidden folder is not taken for empty", async () => {
    const box = sandbox({ a: 'a', '__MACOSX/Icon': 'x', '._a': 'x', 'home/.pm2/logs/out.log': 'out' })
    shell(box, 'zip -r mac.zip a ._a __MACOSX && tar cf pm2.tar home')
    expect(await recordsOf(box.path('mac.zip'))).toEqual(['a'])
    await expect(recordsOf(box.path('pm2.tar'))).rejects.toThrow(/name it: .*pm2\.tar\/home\/\.pm2\.$/)
    expect(await recordsOf(box.path('pm2.tar/home/.pm2'))).toEqual(['out'])
  })

  test('an empty archive has no files', async () => {
    const box = sandbox({ 'e/nothing.tar': '' })
    python(
      box,
      "tarfile.open('e/a.tar', 'w').close(); tarfile.open('e/a.tgz', 'w:gz').close(); zipfile.ZipFile('e/a.zip', 'w').close()",
    )
    expect(await namesIn(box, 'e')).toEqual(['e/nothing.tar'])
  })

  test.each([
    ['tar cf b.tar .data a hard soft shown out loop', 'b.tar'],
    ['zip -ry b.zip .data a soft shown out loop', 'b.zip'],
  ])('a file is read once however many links it has, and no link leads out: %s', async (make, name) => {
    const box = sandbox({ a: 'a', '.data/x': 'x', outside: 'outside' })
    shell(
      box,
      `ln a hard; ln -s a soft; ln -s .data/x shown; ln -s $PWD/outside out; ln -s loop loop; ${make}`,
    )
    expect(await namesIn(box, name)).toEqual([`${name}/shown`, `${name}/a`])
    expect(await recordsOf(box.path(name))).toEqual(['x', 'a'])
    expect(await recordsOf([box.path(name, 'soft'), box.path(name, 'a')])).toEqual(['a'])
  })

  test('a later member replaces one of its name, but not for the hard links to that', async () => {
    const box = sandbox({ a: 'old', b: 'b', c: 'old c' })
    shell(box, 'ln a h; tar cf b.tar a h b b c; rm a; echo new > a; echo new c > c; tar rf b.tar a c')
    expect(await recordsOf(box.path('b.tar'))).toEqual(['old', 'b', 'new', 'new c'])
  })

  test('odd names lose no member', async () => {
    const box = sandbox()
    python(
      box,
      `
for format in (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
  with tarfile.open(f'{format}.tar', 'w', format=format) as tar:
    for n, name in enumerate(['x' * 99 + '/a', '/a', '../a', 'caf\\udce9', 'caf\\udce8', 'y' * 100 + '\\n1', 'y' * 100 + '\\n2']):
      add(tar, name, b'%d' % n)`,
    )
    for (const name of ['1.tar', '2.tar']) expect(await recordsOf(box.path(name))).toEqual([...'0123456'])
  })

  test('old formats, incremental archives, and archives joined with cat', async () => {
    const box = sandbox({ [`${'d'.repeat(90)}/${'f'.repeat(90)}`]: 'ustar', v7: 'v7', 'inc/a': 'inc' })
    shell(box, '(tar cz --format ustar d*; tar cz --format v7 v7; tar cz -V label -g snapshot inc) > all.tgz')
    expect(await recordsOf(box.path('all.tgz'))).toEqual(['ustar', 'v7', 'inc'])
  })

  test.each(['GNU_FORMAT', 'PAX_FORMAT'])('a member of 9 GiB in %s', async (format) => {
    const box = sandbox()
    python(
      box,
      `
info = tarfile.TarInfo('huge')
info.size = 9 << 30
with open('b.tar', 'wb') as out:
  out.write(info.tobuf(tarfile.${format}))
  out.seek(info.size - 4, 1)
  out.write(b'last')
  with tarfile.open(fileobj=out, mode='w') as tar: add(tar, 'after', b'after')`,
    )
    const [huge] = (await listInputs([box.path('b.tar')])).files
    expect(String(await readAt(huge, 9 * 2 ** 30 - 4, 100))).toBe('last')
    expect(await recordsOf(box.path('b.tar/after'))).toEqual(['after'])
  })

  test.each(['tar cf b.tar', 'tar czf b.tar', 'zip b.tar'])(
    'each table has its own header: %s',
    async (make) => {
      const rows = (row) => textOf(upTo(3000).map(row))
      const box = sandbox({
        'a.csv': `n,s\n${rows((n) => `${n},a`)}`,
        'b.csv': `s;n\n${rows((n) => `b;${n}`)}`,
      })
      shell(box, `${make} a.csv b.csv`)
      const { records } = await readAll(box.path('b.tar'), csv(), { splitBytes: 5000 })
      expect(records).toEqual(['a', 'b'].flatMap((s) => upTo(3000).map((n) => ({ n: `${n}`, s }))))
    },
  )

  test('a member can be read at any offset, in any order', async () => {
    const content = Buffer.from(textOf(numbered('line', 150_000)))
    const box = sandbox({ first: 'first', a: content })
    shell(box, 'tar czf b.tgz first a; zip b.zip first a')
    for (const name of ['b.tgz', 'b.zip']) {
      const [file] = (await listInputs([box.path(name, 'a')])).files
      const offsets = fc.sample(fc.nat(content.length), { seed: 1, numRuns: 12 })
      const pieces = await Promise.all(offsets.map((at) => readAt(file, at, 300_000)))
      expect(
        pieces.map((piece, n) => piece.compare(content.subarray(offsets[n], offsets[n] + 300_000))),
      ).toEqual(offsets.map(() => 0))
    }
  })

  test('wholeArchives leaves an archive to the format, and a pipe is refused', async () => {
    const box = sandbox({ a: 'a' })
    shell(box, 'tar czf b.tgz a; zip b.zip a')
    const sizes = {
      name: 'sizes',
      text: false,
      splittable: false,
      async *read(source) {
        yield { records: [source.size()], place: () => ({ offset: 0 }) }
      },
    }
    expect(await read(box.path('b.zip'), sizes, { wholeArchives: true }).toArray()).toEqual([
      statSync(box.path('b.zip')).size,
    ])
    await expect(recordsOf(createReadStream(box.path('b.tgz')))).rejects.toThrow('pipe it through tar -xO')
  })

  test('an archive that changes after it was listed fails the job', async () => {
    const box = sandbox({ a: 'a' })
    shell(box, 'tar cf b.tar a')
    const [{ splits }] = await tasksFor(box.path('b.tar'), lines())
    appendFileSync(box.path('b.tar'), Buffer.alloc(512))
    await expect(readSplits(splits, lines())).rejects.toThrow('b.tar: the file was changed while the job ran')
  })
})

describe.skipIf(!hasArchivers)('the cost of an archive', () => {
  const randomTar = (box, name, count, bytes) =>
    python(
      box,
      `
import random
random.seed(1)
with tarfile.open('${name}', 'w:gz', compresslevel=1) as tar:
  for n in range(${count}, 0, -1): add(tar, str(n), random.randbytes(${bytes / 2}).hex().encode())`,
    )
  const twice = {
    ...lines(),
    async *read(source) {
      await buffer(source.head())
      yield* lines().read(source)
    },
  }

  test.each([
    ['small members', 2000, 2000, lines(), 2],
    ['large members that are each read twice', 8, 2_000_000, twice, 3],
  ])(
    'a compressed tar of %s is read a fixed number of times',
    async (_name, count, bytes, format, passes) => {
      const box = sandbox()
      randomTar(box, 'b.tgz', count, bytes)
      const spy = vi.spyOn(localDisk, 'readRange')
      onTestFinished(() => spy.mockRestore())
      const { records } = await readAll(box.path('b.tgz'), format, { maxRecordBytes: 1 << 22 })
      const readBytes = spy.mock.calls.reduce((total, [, start, end]) => total + end - start, 0)
      expect(records).toHaveLength(count)
      expect(readBytes / statSync(box.path('b.tgz')).size).toBeCloseTo(passes, 1)
    },
  )

  test('members are spread over tasks, but on a cluster a compressed tar is one', async () => {
    const box = sandbox(Object.fromEntries(upTo(100).map((n) => [`in/${n}`, `${n}`])))
    shell(box, 'tar czf 1.tgz in; tar czf 2.tgz in; zip -r 3.zip in')
    const tasks = await tasksFor(box.path('*.*'), lines(), { taskBytes: 1 << 20 })
    const joined = oneTaskForEachStream(tasks.map((task) => ({ ...task, input: 0 })))
    expect(tasks.map(({ splits }) => splits.length)).toEqual([...Array(9).fill(32), 12])
    expect(joined.map(({ splits }) => splits.length)).toEqual([100, 100, 24, 32, 32, 12])
    expect(joined.flatMap(({ splits }) => splits)).toEqual(tasks.flatMap(({ splits }) => splits))
  })
})

describe.skipIf(!hasArchivers)('a faulty archive', () => {
  const [A, B] = [numbered('a', 300), numbered('b', 3000)]
  const KINDS = [
    ['b.tar', 'tar cf b.tar -b1 --mtime 2024-01-01 a b'],
    ['b.tgz', 'tar czf b.tgz --mtime 2024-01-01 a b'],
    ['b.zip', 'zip -X b.zip a b'],
    ['stored.zip', 'zip -X0 stored.zip a b'],
    ['zip64.zip', 'zip -X -fz zip64.zip a b'],
    ['piped.zip', 'zip -X - a b | cat > piped.zip'],
  ]
  function packed(name, make) {
    const box = sandbox({ a: textOf(A), b: textOf(B) })
    shell(box, make)
    return { box, bytes: readFileSync(box.path(name)) }
  }

  test.each(KINDS)('%s, cut in a member, fails or is salvaged', async (name, make) => {
    const { box, bytes } = packed(name, make)
    const path = box.write(name, bytes.subarray(0, bytes.length >> 1))
    await expect(recordsOf(path)).rejects.toThrow(/cut short.*use \{ salvage \}/)
    const { records, accounts } = await readAll(path, lines(), { salvage: true })
    expect(records.length).toBeGreaterThan(1000)
    expect(records).toEqual([...A, ...B].slice(0, records.length))
    expect(accounts.filter(({ damage }) => damage).map(({ file }) => file)).toEqual([`${path}/b`])
  })

  test.each(KINDS)('%s, cut at its very end, fails or is salvaged whole', async (name, make) => {
    const { box, bytes } = packed(name, make)
    const path = box.write(name, bytes.subarray(0, name === 'b.tar' ? -1024 : -4))
    await expect(recordsOf(path)).rejects.toThrow('cut short')
    const { records, accounts } = await readAll(path, lines(), { salvage: true })
    expect(records).toEqual([...A, ...B])
    expect(accounts.filter(({ damage }) => damage).map(({ file }) => file)).toEqual([path])
  })

  test.each(KINDS)(
    '%s, cut or changed anywhere, gives its records or an error that names it',
    async (name, make) => {
      const { box, bytes } = packed(name, make)
      const nearEnds = fc.oneof(
        fc.nat(200),
        fc.nat(200).map((n) => bytes.length - 1 - n),
        fc.nat(bytes.length - 1),
      )
      const property = fc.asyncProperty(
        nearEnds,
        fc.nat(255),
        fc.boolean(),
        fc.boolean(),
        async (at, mask, cuts, salvage) => {
          fc.pre(!cuts || at > 4)
          const changed = cuts ? bytes.subarray(0, at) : Buffer.from(bytes).fill(bytes[at] ^ mask, at, at + 1)
          const records = read(box.write(name, changed), lines(), { salvage })
          const result = await records.toArray().catch((error) => error)
          if (result instanceof InputError) return void expect(result.message).toContain(name)
          // A plain tar has no checksum of its content, and salvage keeps what comes before a checksum that fails.
          if (!cuts && (salvage || name === 'b.tar')) return void expect(result).toBeInstanceOf(Array)
          const isReported = records.files.some(({ damage }) => damage)
          expect(result).toEqual([...A, ...B].slice(0, isReported ? result.length : undefined))
        },
      )
      await fc.assert(property, { seed: 7, numRuns: 150 })
    },
  )

  test("a zip's CRC is checked, and salvage goes on to the next member", async () => {
    const { box, bytes } = packed('b.zip', 'zip -0 b.zip a b')
    const path = box.write('b.zip', bytes.fill('!', 500, 501))
    await expect(recordsOf(path)).rejects.toThrow('b.zip/a: it is damaged: its CRC does not match')
    expect(await recordsOf(path, { salvage: true })).toEqual(B)
  })

  test.each([
    ['cat 1.zip 2.zip > b.zip', 'b.zip: cannot be read as zip: it holds more than its directory lists'],
    ['cat 1.zip a > b.zip', 'b.zip: cannot be read as zip: other bytes follow its end'],
    ['zip -P secret b.zip 1.zip', 'b.zip/1.zip: it is encrypted'],
  ])('no member is passed over in silence: %s', async (make, problem) => {
    const box = sandbox({ a: 'a', b: 'b' })
    shell(box, `zip 1.zip a; zip 2.zip b; ${make}`)
    await expect(recordsOf(box.path('b.zip/**/[ab]'))).rejects.toThrow(problem)
  })

  test("a tar's damaged header is found", async () => {
    const { box, bytes } = packed('b.tar', 'tar cf b.tar a b')
    const at = 512 * (1 + Math.ceil(textOf(A).length / 512))
    const path = box.write('b.tar', bytes.fill('c', at, at + 1))
    await expect(recordsOf(path)).rejects.toThrow(
      `b.tar: cannot be read as tar: the header at byte ${at} is damaged`,
    )
    expect(await recordsOf(path, { salvage: true })).toEqual(A)
  })

  test.each([
    ['b.zip', 'zip b.zip a; zip -P secret b.zip b', 'it is encrypted'],
    [
      'b.zip',
      `zip b.zip a; python3 -c "import zipfile as z; z.ZipFile('b.zip', 'a', z.ZIP_LZMA).write('b')"`,
      'it is compressed with LZMA',
    ],
    [
      'b.tar',
      'for size in 1M 2M 3M 4M 5M 6M; do truncate -s $size b; echo x >> b; done; tar cSf b.tar b a',
      'it is stored as a sparse file',
    ],
    ['b.tar', 'truncate -s 9M b; tar cSf b.tar --format pax b a', 'it is stored as a sparse file'],
  ])(
    'a member that cannot be read is named, and the others can be: %s by %s',
    async (name, make, problem) => {
      const { box } = packed(name, make)
      await expect(recordsOf(box.path(name), { salvage: true })).rejects.toThrow(`${name}/b: ${problem}`)
      expect(await recordsOf(box.path(name, 'a'))).toEqual(A)
    },
  )
})
