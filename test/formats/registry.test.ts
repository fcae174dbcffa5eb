// What every registered format must do, and that a new one takes only a file and a line.

import { spawnSync } from 'node:child_process'
import { appendFileSync, cpSync, symlinkSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import {
  FORMATS,
  formatForExtension,
  formatsFitting,
  formatsWithFlag,
} from '../../dist/lib/formats/registry.js'
import * as riffle from '../../dist/lib/index.js'
import { ROOT, sandbox } from '../support/sandbox.js'
import { recordsIn } from './in-memory.js'

const NOTHING_ASKED = { flags: {} }
const examples = FORMATS.filter(({ example }) => example)

describe.each(FORMATS)('$name', (format) => {
  test('is public, and shares no name, extension or magic number', () => {
    expect(Object.keys(riffle)).toContain(format.factoryName)
    const others = FORMATS.filter((other) => other !== format)
    const claimsOf = ({ name, extensions = [], magic = [] }) => [name, extensions, magic].flat()
    expect(others.flatMap(claimsOf).filter((claim) => claimsOf(format).includes(claim))).toEqual([])
    expect(others.map(({ name }) => name)).toEqual(expect.arrayContaining(format.refines ?? []))
    for (const extension of format.extensions ?? [])
      expect(formatForExtension(`a${extension}.gz`)).toBe(format)
  })

  test('agrees with the other formats that have its flags', () => {
    for (const [name, { value, choices, help }] of Object.entries(format.flags ?? {})) {
      const declared = formatsWithFlag(name).map(({ flags }) => flags[name])
      for (const flag of declared)
        expect([flag.value, flag.choices, flag.help]).toEqual([value, choices, help])
      expect(declared.filter(({ selects }) => selects).length).toBeLessThan(2)
    }
  })
})

describe.each(examples)('the example of $name', (format) => {
  const { name, example, fields } = format
  const records = (options = {}) => recordsIn(format.open(NOTHING_ASKED), example, options)

  test('has records of the declared shape and fields, at every split size', async () => {
    const whole = await records()
    expect(whole).not.toEqual([])
    for (let splitBytes = 1; splitBytes < example.length; splitBytes++)
      expect(await records({ splitBytes })).toEqual(whole)
    for (const record of whole) expect(record).toBeTypeOf(format.shape === 'line' ? 'string' : 'object')
    if (!fields) return
    const types = typeof fields === 'function' ? Object.fromEntries(fields(NOTHING_ASKED)) : fields
    for (const record of whole) {
      expect(Object.keys(record)).toEqual(Object.keys(types))
      for (const [field, type] of Object.entries(types))
        if (type === 'string' || type === 'number') expect(record[field]).toBeTypeOf(type)
    }
  })

  test('loses no record where a hole or a byte order mark is longer than a split', async () => {
    const whole = await records()
    for (const opening of ['\ufeff', '\0'.repeat(40)]) {
      const content = Buffer.from(opening + example)
      const path = sandbox({ in: content }).path('in')
      for (const size of [2, 25]) {
        const ranges = Array.from({ length: Math.ceil(content.length / size) }, (_, at) => ({
          path,
          start: at * size,
          end: (at + 1) * size,
        }))
        expect(await riffle.read(ranges, format.open(NOTHING_ASKED)).toArray(), `${size}`).toEqual(whole)
      }
    }
  })

  test.runIf(format.recognise)('is recognised as nothing else', () => {
    expect(formatsFitting('file', example.split('\n'))).toEqual([format])
  })

  test('can be queried', async () => {
    const box = sandbox({ 'in.gz': gzipSync(example) })
    const { stdout, stderr } = await box.riffle(['query', 'in.gz', '--format', name, '--agg', 'count(r)'])
    expect(stdout, stderr).toBe(`${(await records()).length}\n`)
  })
})

test('--help lists every format and flag', async () => {
  const { stdout } = await sandbox().riffle(['query', '--help'])
  for (const { name, summary, flags = {} } of FORMATS) {
    expect(stdout.replace(/ +/g, ' ')).toContain(`\n ${name} ${summary}\n`)
    for (const flag of Object.keys(flags)) expect(stdout).toContain(`\n  ${flag} `)
  }
})

test('recognition does not depend on the order of the formats', () => {
  const verdicts = () =>
    examples.map(
      ({ example }) => new Set(formatsFitting('file', example.split('\n')).map(({ name }) => name)),
    )
  const before = verdicts()
  FORMATS.reverse()
  const after = verdicts()
  FORMATS.reverse()
  expect(after).toEqual(before)
})

test('read() gives lines for a table or NDJSON, unless it is given their format', async () => {
  const { path } = sandbox({ 'a.csv': 'id\n1\n', 'b.ndjson': '{"id":2}\n' })
  expect(await riffle.read(path('*')).toArray()).toEqual(['id', '1', '{"id":2}'])
})

const NEW_FORMATS = `// @ts-nocheck
import { parseLines } from '../input/read-lines.js'
import { describeFormat } from './descriptor.js'

export function wrapped({ key = 'log' } = {}) {
  const parse = (line) => ({ message: JSON.parse(line)[key] })
  return { name: 'wrapped', text: true, splittable: true, read: (source) => parseLines(source, parse) }
}
describeFormat(wrapped, {
  name: 'wrapped', summary: 'a message in JSON', shape: 'object', fields: { message: 'string' },
  flags: { '--message-key': { value: '<key>', help: 'where the message is' } },
  args: ({ flags }) => [{ key: flags['--message-key'] }],
  extensions: ['.wrapped'],
  refines: ['ndjson'],
  recognise: (head) => head.tryLines((line) => 'log' in JSON.parse(line)),
})

export function octets() {
  async function* read({ bytes }) {
    for await (const chunk of bytes)
      yield { records: Array.from(chunk, (value) => ({ value })), place: () => ({ offset: 0 }) }
  }
  return { name: 'octets', text: false, splittable: false, read }
}
describeFormat(octets, { name: 'octets', summary: 'bytes', shape: 'object', args: () => [], magic: '\\x7fELF' })
`

test('a new file and one line make formats work in a job, in read() and in a query', () => {
  const text = '{"log":"a","other":"b"}\n'
  const box = sandbox({
    log: text,
    'log.wrapped.gz': gzipSync(text),
    binary: '\x7fELF\0\0',
    'lib/formats/new.ts': NEW_FORMATS,
    'job.js': `import { defineJob, wrapped } from 'riffle-mr'
      export default defineJob({ input: wrapped(), map: ({ message }, emit) => emit(message, 1) })`,
    'read.js': `import { read } from 'riffle-mr'
      console.log(JSON.stringify(await read(['log.wrapped.gz', 'log']).toArray()))`,
  })
  // The build links the list of formats into the registry, so the line must go into the source.
  const sources = [
    'bin',
    'codecs',
    'kernel',
    'lib',
    'scripts',
    'package.json',
    'package-lock.json',
    'tsconfig.json',
  ]
  for (const name of [...sources, '.cache']) cpSync(join(ROOT, name), box.path(name), { recursive: true })
  symlinkSync(join(ROOT, 'node_modules'), box.path('node_modules'))
  appendFileSync(box.path('lib/formats/built-in.ts'), "export { octets, wrapped } from './new.js'\n")
  function node(...args) {
    const { status, stdout, stderr } = spawnSync(process.execPath, args, {
      cwd: box.folder,
      encoding: 'utf8',
      env: { ...process.env, PATH: join(ROOT, 'node_modules/.bin') + delimiter + process.env.PATH },
    })
    expect(status, stderr).toBe(0)
    return stdout
  }
  const query = (...args) => node('bin/riffle.js', 'query', ...args)

  node('scripts/build.js')
  expect(node('bin/riffle.js', 'run', 'job.js', 'log')).toBe('a\t1\n')
  expect(JSON.parse(node('read.js'))).toEqual([{ message: 'a' }, text.trim()])
  expect(query('log', '--select', 'message', '--message-key', 'other')).toBe('b\n')
  expect(query('binary', '--agg', 'count(), max(value)')).toBe('6\t127\n')
  expect(query('--help')).toMatch(/--message-key <key> +wrapped: where.*\n {2}wrapped +a message in JSON/s)
})
