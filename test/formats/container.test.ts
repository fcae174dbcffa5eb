import { appendFileSync, mkdirSync, renameSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { MAX_GAP_BYTES } from '../../dist/lib/formats/container/joiner.js'
import { originOf } from '../../dist/lib/formats/container/origin.js'
import { formatsFitting } from '../../dist/lib/formats/registry.js'
import { containerLog, read } from '../../dist/lib/index.js'
import { jobText, sandbox } from '../support/sandbox.js'
import { attempt, recordsIn } from './in-memory.js'
import { logFile, readLog } from './log-support.js'
import { fuzz } from './scan-support.js'

const TIME = '2024-03-01T10:00:00.123456789Z'
const time = new Date('2024-03-01T10:00:00.123Z')
const ID = '0123456789abcdef'.repeat(4)

const file = (...lines) => Buffer.concat(lines.flatMap((line) => [Buffer.from(line), Buffer.from('\n')]))
const cri = (stream, tag, message) =>
  Buffer.concat([Buffer.from(`${TIME} ${stream} ${tag} `), Buffer.from(message)])
const docker = (stream, log, more = {}) => JSON.stringify({ log, stream, ...more, time: TIME })
const recordsOf = (...lines) => recordsIn(containerLog(), file(...lines))
const messagesOf = (records) => records.map(({ stream, message }) => [stream, message])

describe('wrappers', () => {
  test.each([
    [`${TIME} stdout F ready`, { time, stream: 'stdout', message: 'ready' }],
    [`${TIME} stderr F`, { time, stream: 'stderr', message: '' }],
    [
      '2024-03-01T12:00:00.123+02:00 stdout F:x  10%\r20%\r',
      { time, stream: 'stdout', message: ' 10%\r20%' },
    ],
    [docker('stdout', 'ready\r\n'), { log: 'ready\r\n', stream: 'stdout', time, message: 'ready' }],
    [
      docker('stderr', 'ready\n', { attrs: { tag: 'web' } }),
      { log: 'ready\n', stream: 'stderr', attrs: { tag: 'web' }, time, message: 'ready' },
    ],
    ['web-1    |   a | b', { container: 'web-1', message: '  a | b' }],
    ['web-1  |', { container: 'web-1', message: '' }],
    [`\x1b[36mweb-1  | \x1b[0m${TIME} ready`, { time, container: 'web-1', message: 'ready' }],
    ['\x1b[33;1mweb_1  |\x1b[0m ready', { container: 'web_1', message: 'ready' }],
    ['web-1 ->  | migrated', { container: 'web-1', message: 'migrated' }],
    ['Attaching to db-1, web-1', { message: 'Attaching to db-1, web-1' }],
    ['\x1b[36m\r\x1b[Kweb-1 exited with code 137\n\x1b[0m', { message: 'web-1 exited with code 137' }],
    [`[pod/api-7d-x/app] ${TIME} ready`, { time, container: 'app', pod: 'api-7d-x', message: 'ready' }],
    [`${TIME} ready`, { time, message: 'ready' }],
  ])('%j', async (line, record) => expect(await recordsOf(line)).toStrictEqual([record]))

  test.each([
    [cri('stdout', 'F', 'a'), `${TIME} std`, /not a line of a CRI log/],
    [cri('stdout', 'F', 'a'), '2024-02-30T10:00:00Z stdout F a', /2024-02-30T10:00:00Z/],
    [cri('stdout', 'F', 'a'), cri('stdout', 'F', [0xff]), /not valid UTF-8/],
    [docker('stdout', 'a\n'), '{"log":"a', /not a line of Docker's json-file/],
  ])("a damaged line in a runtime's file is a bad record: %#", async (good, bad, reason) => {
    for (const splitSize of [Infinity, 7]) {
      const found = await readLog(logFile(file(good, bad, good)), containerLog(), { splitSize, skipBad: 1 })
      expect(found.records).toHaveLength(2)
      expect(found.rejected).toMatchObject([{ line: 2, reason: expect.stringMatching(reason) }])
    }
  })

  test('a file whose lines end in CR is refused', () =>
    expect(recordsIn(containerLog(), 'web-1  | a\rweb-1  | b\r')).rejects.toThrow(/lines end in CR/))

  test.each([
    [`/var/log/containers/api-7d-x_shop_istio-proxy-${ID}.log`, ['istio-proxy', 'api-7d-x', 'shop']],
    [
      'pods/shop_api.v2_0a1b2c3d-0000-4000-8000-0123456789ab/app/0.log.20240301-100000.gz',
      ['app', 'api.v2', 'shop'],
    ],
    [`containers/${ID}/${ID}-json.log.1`, ['0123456789ab']],
    ['my_old_logs/web/0.log', []],
    ['app/0.log', []],
  ])('%s names its container', (path, [container, pod, namespace]) =>
    expect(originOf(path)).toEqual({ container, pod, namespace }),
  )
})

describe('messages', () => {
  test.each([
    ['{"a":{"b":1},"id":9007199254740993}', { a: { b: 1 }, id: 9007199254740993n }],
    ['{"message":"own"}', { message: 'own' }],
    ['{"time":5,"stream":"orders","log":"kept"}', { message_time: 5, message_stream: 'orders', log: 'kept' }],
    ['{"time":5,"message_time":6}', { message_time: 6 }],
    ['{"__proto__":1}', { ['__proto__']: 1 }],
    ['at=start msg="a b" cached', { at: 'start', msg: 'a b', cached: '' }],
    ['retries=3', { retries: '3' }],
    ['E0301 10:00:01.123456       1 main.go:11] bad', { level: 'ERROR' }],
    ['2020-01-01 10:00:00,120 \x1b[33mWARNING\x1b[0m [main] no ERROR since noon', { level: 'WARN' }],
    ...[
      'x=5 is too small',
      'retrying with timeout=5',
      'YWJjZA==',
      'a=1 b="open',
      '{"a":',
      "{'a': 1}",
      '[1]',
      '5',
    ].map((text) => [text, {}]),
  ])('%s', async (message, fields) =>
    expect(await recordsOf(cri('stdout', 'F', message))).toStrictEqual([
      { time, stream: 'stdout', message, ...fields },
    ]),
  )

  test("a plain one gives its time as text, unless that was taken for the wrapper's", async () =>
    expect(
      await recordsOf(
        'db-1  | 2024-03-01 10:00:00.123 UTC [71] FATAL:  no',
        'db-1  | 2024-03-01T10:00:00.123456Z 0 [Warning] a',
      ),
    ).toMatchObject([
      { time: '2024-03-01 10:00:00.123 UTC', level: 'FATAL' },
      { time, level: 'WARN' },
    ]))

  test('its own time stands where the wrapper has none', async () =>
    expect(await recordsOf('web-1  | {"time":5}')).toMatchObject([{ time: 5 }]))
})

describe('partial lines', () => {
  async function expectAtEverySize(content, expected, sizes, options = {}) {
    const whole = await attempt(containerLog(), content, options)
    expect(whole.error).toBeUndefined()
    expect(messagesOf(whole.records)).toEqual(expected)
    const outcome = ({ records, texts, places, rejected, error }) => ({
      records,
      texts,
      offsets: [...places, ...rejected.map(({ place }) => place)].map(({ offset }) => offset),
      error,
    })
    for (const splitBytes of sizes)
      expect(outcome(await attempt(containerLog(), content, { ...options, splitBytes }))).toEqual(
        outcome(whole),
      )
    return whole
  }
  const upTo = (count) => Array.from({ length: count }, (_, at) => at + 1)

  test('are joined by stream, within a character too, and keep the place of their first piece', async () => {
    const [first, second] = [Buffer.from('{"a":"é').subarray(0, -1), Buffer.from('é"}').subarray(1)]
    const content = file(
      cri('stdout', 'P', first),
      cri('stderr', 'P', 'one '),
      cri('stderr', 'F', 'two'),
      cri('stdout', 'P', second),
      cri('stdout', 'F', ''),
      cri('stderr', 'P', Buffer.from('cut €').subarray(0, -1)),
    )
    const expected = [
      ['stderr', 'one two'],
      ['stdout', '{"a":"é"}'],
      ['stderr', 'cut \ufffd'],
    ]
    const { records, places, texts } = await expectAtEverySize(content, expected, upTo(content.length))
    expect(records[1].a).toBe('é')
    expect(texts[1]).toBe(`${TIME} stdout F {"a":"é"}`)
    expect(places.map(({ line }) => line)).toEqual([2, 1, 6])
  })

  test("Docker's have no line break, whatever the layout of their JSON", async () => {
    const spaced = (log) => `{"stream": "stdout", "time": "${TIME}", "log": ${JSON.stringify(log)}}`
    const content = file(
      spaced('C:\\n'),
      docker('stderr', 'D:\\n', { attrs: { tag: 'web' } }),
      spaced('ew\\\n'),
      docker('stderr', 'ew\n', { attrs: { tag: 'web' } }),
      docker('stdout', 'bye'),
    )
    const expected = [
      ['stdout', 'C:\\new\\'],
      ['stderr', 'D:\\new'],
      ['stdout', 'bye'],
    ]
    const { records } = await expectAtEverySize(content, expected, upTo(content.length))
    expect(records[1]).toMatchObject({ log: 'D:\\new\n', attrs: { tag: 'web' } })
  })

  test('agree with a model, at any split size', () => {
    const piece = fc.tuple(
      fc.constantFrom('stdout', 'stderr'),
      fc.boolean(),
      fc.constantFrom('', 'a', 'é "b"\\'),
    )
    const wrappers = [
      (stream, isLast, text) => cri(stream, isLast ? 'F' : 'P', text),
      (stream, isLast, text) => docker(stream, isLast ? `${text}\n` : text),
    ]
    const size = fc.integer({ min: 1, max: 400 })
    const property = fc.asyncProperty(
      fc.array(piece, { maxLength: 30, size: 'max' }),
      fc.constantFrom(...wrappers),
      size,
      size,
      async (pieces, wrap, splitBytes, chunkBytes) => {
        const open = new Map()
        const ended = []
        for (const [stream, isLast, text] of pieces) {
          open.set(stream, (open.get(stream) ?? '') + text)
          if (!isLast) continue
          ended.push([stream, open.get(stream)])
          open.delete(stream)
        }
        const content = file(...pieces.map((one) => wrap(...one)))
        await expectAtEverySize(content, [...ended, ...open], [splitBytes], { chunkBytes })
      },
    )
    return fc.assert(property, fuzz)
  })

  test('are not joined across more than the longest gap', async () => {
    const quarter = cri('stderr', 'F', 'x'.repeat(MAX_GAP_BYTES / 4 - cri('stderr', 'F', '\n').length))
    const gap = (count) => Array(count).fill(quarter)
    const fillers = (count) => Array(count).fill(['stderr', expect.any(String)])
    const [start, end] = [cri('stdout', 'P', 'a'), cri('stdout', 'F', 'b')]
    await expectAtEverySize(
      file(...gap(5), start, ...gap(4), end, start, ...gap(6), end),
      [...fillers(9), ['stdout', 'ab'], ...fillers(5), ['stdout', 'a'], ...fillers(1), ['stdout', 'b']],
      [100_000, quarter.length + 1, 700_000, MAX_GAP_BYTES, 1_400_000],
    )
  })

  test('that are too long together are one bad record', async () => {
    const pieces = Array(9).fill(cri('stdout', 'P', 'x'.repeat(40)))
    const long = cri('stderr', 'F', 'y'.repeat(300))
    const content = file(...pieces, cri('stdout', 'F', ''), long, cri('stdout', 'F', 'next'))
    const options = { maxRecordBytes: 200, chunkBytes: 64 }
    const { rejected } = await expectAtEverySize(content, [['stdout', 'next']], [1, 33, 150, 500], options)
    expect(rejected.map(({ place }) => place.line)).toEqual([1, 11])
  })

  test.each(['F', 'P'])(
    'a split reads a bounded way past its end, in a file of stdout %s lines',
    async (tag) => {
      const content = file(...Array(1024).fill(cri('stdout', tag, 'x'.repeat(16 << 10))))
      let readBytes = 0
      async function* counted(bytes) {
        for await (const chunk of bytes) {
          readBytes += chunk.length
          yield chunk
        }
      }
      const format = containerLog()
      const counting = {
        ...format,
        read: (source) => format.read({ ...source, bytes: counted(source.bytes) }),
      }
      const { records, rejected } = await attempt(counting, content, { splitBytes: MAX_GAP_BYTES })
      expect([records.length, rejected.length]).toEqual(tag === 'F' ? [1024, 0] : [0, 1])
      expect(readBytes).toBeLessThan(3.5 * content.length)
    },
  )
})

describe('recognition', () => {
  const isRecognised = (text) =>
    formatsFitting('a.log', text.split('\n')).some(({ name }) => name === 'container')

  test.each([
    `${TIME} stdout F level=info msg=a`,
    `${TIME} stderr F I0301 10:00:00.123456       1 main.go:10] ok`,
    docker('stdout', 'a\n', { attrs: {} }),
    'web-1  | ready\ndb-1   | ready',
    'web_1 | ready',
    'db | the server is starting up\n'.repeat(3),
    'postgres  | listening on port 5432\npostgres  | ready',
    'api       | {"a":1}\npostgres  | ready',
    'web-1  | 10:00:00 | INFO | ready\nweb-1  | 10:00:01 | INFO | done',
    ' Network a  Created\n Container a-web-1  Created\nAttaching to web-1\nweb-1  | a\nweb-1 exited with code 0',
    '[pod/api/app] ready',
    `${TIME} {"a":1}`,
  ])('takes %j', (text) =>
    expect(formatsFitting('a.log', text.split('\n'))).toMatchObject([{ name: 'container' }]),
  )

  test.each([
    'name  | city\nalice | Oslo\nbob   | Rome',
    'name   | home city\nalice  | Oslo\nbob    | Rome',
    'host   | cpu | state\nweb-1  | 5   | up\nweb-2  | 7   | up',
    'host   | cpu, % | labels\nweb-1  | 5   | a=1 b=2\nweb-2  | 7   | a=1',
    'id | payload\nu1 | {"a":1}\nu2 | {"a":2}',
    'web-1 | 5 | up\nweb-2 | 7 | up',
    'item-1 | 5\nitem-2 | 7',
    'INFO   | started\nINFO   | done\nERROR  | failed',
    '2024-03-01  | started\n2024-03-01  | done',
    `${TIME} INFO started`,
    docker('stdout', 'a\n', { kubernetes: {} }),
    `${docker('stdout', 'a')}\n${docker('stdout', 'b')}`,
  ])('leaves %j', (text) => expect(isRecognised(text)).toBe(false))
})

describe('as a user runs it', () => {
  const POD = 'pods/shop_api_0a1b2c3d-0000-4000-8000-0123456789ab'
  const CRI = file(
    cri('stdout', 'P', '{"level":"error",'),
    cri('stderr', 'F', 'banner'),
    cri('stdout', 'F', '"ms":5}'),
  )
  async function query(box, ...args) {
    const { stdout, stderr, status } = await box.riffle(['query', ...args])
    expect(status, stderr).toBe(0)
    return stdout
  }

  test('queries need no option', async () => {
    const box = sandbox({
      'cri.log': CRI,
      'docker.log': file(
        docker('stdout', '{"ms":5}\n', { attrs: { tag: 'web' } }),
        docker('stdout', 'banner\n'),
      ),
      'compose.log': file('web-1  | {"ms":1}', 'db-1   | ready, accepting connections', 'web-1  | ms=2 ok=1'),
    })
    const errors = ['--where', 'level == "error"', '--select', 'time, stream, ms', '--since', '2024-03-01']
    for (const size of ['1m', '40'])
      expect(await query(box, 'cri.log', ...errors, '--split-size', size)).toBe(
        `${time.toISOString()}\tstdout\t5\n`,
      )
    expect(await query(box, 'docker.log', '--agg', 'count(), sum(ms)')).toBe('2\t5\n')
    expect(
      await query(box, 'docker.log', '--where', 'attrs.tag', '--select', 'time.slice(11), log.length'),
    ).toBe(`${TIME.slice(11)}\t9\n`)
    expect(await query(box, 'compose.log', '--by', 'container', '--agg', 'sum(ms)')).toBe(
      'db-1\t0\nweb-1\t3\n',
    )
  })

  test("a plain message's level and time can be asked for", async () => {
    const box = sandbox({
      'a.log': file('web-1  | 2024-03-01 10:00:00,120 WARN a', 'web-1  | 2024-03-01 11:00:00,120 INFO b'),
    })
    const options = ['--tz', '+01:00', '--since', '2024-03-01T09:30:00Z']
    expect(await query(box, 'a.log', '--by', 'level', ...options)).toBe('INFO\t1\n')
  })

  test('a file that shows little is read as those beside it are', async () => {
    const box = sandbox({
      'in/a.log': file(docker('stdout', 'bye')),
      'in/b.log': file(docker('stdout', 'hi\n')),
    })
    expect(await query(box, 'in', '--select', 'message')).toBe('bye\nhi\n')
  })

  test('a compressed file is joined across its segments, in a job and by read()', async () => {
    const box = sandbox({
      'a.gz': gzipSync(Buffer.concat(Array(500).fill(CRI))),
      'job.mjs': jobText(
        'input: r.containerLog(), map: ({ stream, ms }, emit) => emit(stream, ms ?? 1), combine: r.sum',
      ),
    })
    const { stdout, stderr } = await box.riffle([
      'run',
      'job.mjs',
      'a.gz',
      '--split-size',
      '4k',
      '--workers',
      '2',
    ])
    expect(stdout, stderr).toBe('stderr\t500\nstdout\t2500\n')
    expect(await read(box.path('a.gz'), containerLog()).toArray()).toHaveLength(1000)
  })

  test('--state follows a file that is finished, and then moved', async () => {
    const box = sandbox({
      [`${POD}/app/0.log`]: Buffer.concat([...Array(400).fill(CRI), file(cri('stdout', 'P', '{"ms":'))]),
    })
    const sums = () =>
      query(
        box,
        'pods',
        '--by',
        'namespace, pod, container',
        '--agg',
        'sum(ms)',
        '--state',
        'kept',
        '--split-size',
        '8k',
      )
    expect(await sums()).toBe('shop\tapi\tapp\t2000\n')
    appendFileSync(box.path(POD, 'app/0.log'), file(cri('stdout', 'F', '1}')))
    expect(await sums()).toBe('shop\tapi\tapp\t2001\n')
    mkdirSync(box.path(POD, 'proxy'))
    renameSync(box.path(POD, 'app/0.log'), box.path(POD, 'proxy/0.log'))
    expect(await sums()).toBe('shop\tapi\tproxy\t2001\n')
  })
})
