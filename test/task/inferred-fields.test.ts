import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ndjson, read } from '../../dist/lib/index.js'
import { inferFields } from '../../dist/lib/task/inferred-fields.js'
import { stepOf } from '../../dist/lib/task/step.js'
import { jobText, sandbox } from '../support/sandbox.js'

const SEED = 15
const MAPS = 12

const { constantFrom: oneOf } = fc
const joined = (separator, ...parts) => fc.tuple(...parts).map((texts) => texts.join(separator))

const KEYS = ['a', 'b', 'user', 'id', 'length', '0', 'é', 'a.b', '', 'toString']
const { object: jsonObject } = fc.letrec((tie) => ({
  object: fc
    .array(joined(':', oneOf(...KEYS.map((key) => `"${key}"`), '"\\u0061"'), tie('value')), { maxLength: 6 })
    .map((members) => `{${members}}`),
  value: fc.oneof(
    { maxDepth: 2 },
    oneOf('1', '-2.50', '1e3', '12345678901234567890', 'null', 'true', '"x"', '"é\\n"', '""', '[1,{"a":2}]'),
    tie('object'),
  ),
}))
const cell = oneOf('1', '007', 'x', '', 'é', '"p, q"', '"say ""hi"""', '"two\nlines"')

const FORMATS = {
  'ndjson()': {
    names: KEYS,
    line: fc.oneof(jsonObject, jsonObject, oneOf('null', '7', '[1]', '"text"', '')),
  },
  'logfmt()': {
    names: KEYS,
    line: fc
      .array(joined('', oneOf('a', 'b', 'user', 'é', 'a.b'), oneOf('', '=', '=1', '=x', '="p \\"q\\""')))
      .map((pairs) => pairs.join(' ')),
  },
  "csv({ header: true, separator: ',', types: { id: 'number' } })": {
    names: KEYS,
    header: 'a,b,user,id,é\n',
    line: joined(',', cell, cell, cell, oneOf('1', '2.5', '3', '', 'x'), cell),
    isCut: false,
  },
  'accessLog()': {
    names: ['ip', 'user', 'time', 'method', 'path', 'query', 'status', 'bytes', 'agent', 'length'],
    line: joined(
      ' ',
      oneOf('10.0.0.1 - -', '::1 - ann lee'),
      oneOf('[17/May/2015:10:05:03 +0000]', '[01/Jan/2020:00:00:00 -0500]', '[32/May/2015:10:05:03 +0000]'),
      oneOf('"GET /a?b=1 HTTP/1.1"', '"POST /é\\x22 HTTP/2.0"', '"-"'),
      oneOf('200 512', '404 -', '200 512 "-" "curl \\"8\\""'),
    ),
  },
}

/** The source of a `map` that reads random fields in random ways. Some of those throw for some records. */
function mapsOver(names) {
  const key = oneOf(...names.filter((name) => name !== 'toString').map((name) => JSON.stringify(name)))
  const read = fc
    .tuple(key, key)
    .chain(([a, b]) =>
      oneOf(
        `seen.push(x[${a}])`,
        `seen.push(x?.[${a}]?.[${b}])`,
        `seen.push(x?.[${a}]?.[${b}]?.[${a}])`,
        `seen.push(x[${a}][${b}])`,
        `seen.push(x[${a}]?.hasOwnProperty(${b}))`,
        `seen.push(typeof x[${a}]?.toString)`,
        `{ const { ${a}: { ${b}: inner = 'none' } = {} } = x; seen.push(inner) }`,
        `{ const { ${a}: first, ...rest } = x[${b}] ?? {}; seen.push(first, rest) }`,
        `{ x[${a}] ??= 'set'; [0].forEach(() => seen.push(x[${a}])) }`,
      ),
    )
  return fc
    .array(read, { minLength: 0, maxLength: 3 })
    .map((reads) => `(x, emit, task) => { const seen = []; ${reads.join(';')}; emit(task.text, show(seen)) }`)
}

test.each(Object.entries(FORMATS))(
  'a job on %s gives the same with its fields inferred as with whole records',
  async (format, { names, line, header = '', isCut = true }) => {
    const lines = fc
      .sample(line, { seed: SEED, numRuns: 300 })
      .map((text, index) => (isCut && index % 17 === 16 ? text.slice(0, index % 40) : text))
    const maps = fc.sample(mapsOver(names), { seed: SEED, numRuns: MAPS })
    const box = sandbox({ data: `${header}${lines.join('\n')}\n` })
    const preamble = `import { inspect } from 'node:util'
      const show = (value) => inspect(value, { depth: null, breakLength: Infinity })
      const hidden = (map) => (record, emit, task) => map(record, emit, task)`

    async function run(wrapper) {
      const inputs = maps.map((map, at) => `m${at}: { input: r.${format}, map: ${wrapper}(${map}) }`)
      box.write('job.js', jobText(`inputs: {\n${inputs.join(',\n')} }, reducers: 0`, preamble))
      const args = ['run', 'job.js', ...maps.flatMap((_, at) => ['--input', `m${at}=data`]), '--workers', '1']
      const skipping = ['--skip-bad', '9999', '--rejects', 'rejects', '--report', 'report.json']
      const { status, stdout } = await box.riffle([...args, ...skipping])
      const strict = await box.riffle([...args, '--quiet'])
      const error = strict.stderr.split('\n').filter((text) => !/^\s+at |attempt_/.test(text))
      const result = { statuses: [status, strict.status], stdout, rejects: box.read('rejects'), error }
      return { result, inferred: box.json('report.json').inputFields.filter(({ fields }) => fields).length }
    }
    const [partial, whole] = [await run(''), await run('hidden')]
    expect([partial.inferred, whole.inferred]).toEqual([MAPS, 0])
    expect(whole.result.statuses).toEqual([0, 1])
    expect(whole.result.stdout.split('\n').length).toBeGreaterThan(1000)
    expect(partial.result).toEqual(whole.result)
  },
)

const EVENTS = '{"user":{"id":"ann","age":3},"ms":2}\n{"ms":5,"user":{"id":"ann"}}\n'

test('the report and the page say what was built for each input that has the choice', async () => {
  const box = sandbox({
    data: EVENTS,
    'job.js': jobText(`inputs: {
      some: { input: r.ndjson(), map: (e, emit) => emit(e.user.id, e.ms) },
      all: { input: r.ndjson(), map: (e, emit) => emit('keys', Object.keys(e).length) },
      text: { map: (line, emit) => emit('lines', 1) },
    }, combine: r.sum`),
  })
  const args = ['run', 'job.js', ...['some', 'all', 'text'].flatMap((name) => ['--input', `${name}=data`])]
  expect((await box.riffle([...args, '--report', 'r.json'])).stdout).toBe('ann\t7\nkeys\t4\nlines\t2\n')
  expect(box.json('r.json').inputFields).toEqual([
    { input: 'some', format: 'ndjson', fields: [['user', 'id'], ['ms']] },
    { input: 'all', format: 'ndjson', whyWhole: expect.stringContaining('fixed names') },
  ])
  await box.riffle([...args, '--report', 'r.html'])
  expect(box.read('r.html')).toMatch(/for some: <b>user\.id, ms<\/b>.*for all: <b>all<\/b>, because map/)
})

test('the other fields are not built, and the format keeps its traits', async () => {
  const input = { ...ndjson(), name: 'events', splittable: false }
  const { step } = await inferFields(stepOf({ input, map: (event) => event.user.id }))
  const [{ format }] = step.inputs
  expect(format).toEqual({ ...input, read: expect.any(Function) })
  const records = await read(sandbox({ data: EVENTS }).path('data'), format).toArray()
  expect(records).toEqual([{ user: { id: 'ann' } }, { user: { id: 'ann' } }])
})

test('--state keeps the work of such a job', async () => {
  const box = sandbox({
    data: EVENTS,
    'job.js': jobText('input: r.ndjson(), map: (e, emit) => emit(e.user.id, e.ms), combine: r.sum'),
  })
  const args = ['run', 'job.js', 'data', '--state', 'state', '--report', 'r.json']
  await box.riffle(args)
  expect((await box.riffle(args)).stdout).toBe('ann\t7\n')
  expect(box.json('r.json')).toMatchObject({
    inputFields: [{ fields: [['user', 'id'], ['ms']] }],
    counters: { TOTAL_LAUNCHED_MAPS: 0 },
  })
})
