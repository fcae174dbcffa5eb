// With `concurrency`, a job does what it does without: the job without is the oracle.

import { PassThrough, Readable } from 'node:stream'
import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises'
import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { chain, desc, Job, mapReduce, mean, sum } from '../../dist/lib/index.js'
import { jobText, sandbox } from '../support/sandbox.js'

const upTo = (count) => [...Array(count).keys()]
const numbers = (count, from = 0) =>
  upTo(count)
    .map((n) => `${from + n}\n`)
    .join('')
const pairsOf = (records, job, options) => Readable.from(records).compose(mapReduce(job, options)).toArray()
const SLEEP = 'const sleep = (ms, value?) => new Promise((done) => setTimeout(done, ms, value))'

async function turns(count) {
  for (let turn = 0; turn < count; turn++) await nextTurn()
}

describe('mapReduce', () => {
  const record = fc.record({
    key: fc.nat(5),
    turns: fc.nat(4),
    pairs: fc.constantFrom(0, 1, 1, 2, 300),
    fault: fc.nat(80),
  })

  async function outcomeOf(records, shape, concurrency) {
    const named = []
    const step = {
      concurrency,
      setup: (task) => ({ shared: task.output('shared') }),
      map(record, emit, task) {
        if (record.fault === 1) throw new Error(`at once ${record.id}`)
        emit(desc(record.key), record.id)
        if (record.turns === 0) return undefined
        return turns(record.turns).then(() => {
          for (let n = 0; n < record.pairs; n++) emit(desc(record.key), n)
          task.count(`key ${record.key}`, record.pairs)
          task.output('own')(record.id, { at: [record.key] })
          task.state.shared(record.id)
          if (record.fault === 2) throw new Error(`later ${record.id}`)
          if (record.fault === 3) emit(Symbol.iterator, 1)
        })
      },
      cleanup: (task, emit) => emit(desc(9), task.phase.length),
    }
    async function reduce(key, values, emit, task) {
      let total = 0
      for (const value of values) {
        total = (31 * total + value) % 1e9
        if (value % 100 === 0) await turns(key)
        if (key === 2) break
      }
      task.output('own')(key, total)
      if (total % 23 === 0) throw new Error(`at key ${key}`)
      emit(key, total)
    }
    const again = {
      concurrency,
      reducers: 0,
      map: (pair, emit) => turns(pair[0] % 3).then(() => emit(...pair)),
    }
    const job = [
      { ...step, reducers: 0 },
      { ...step, reduce },
      { ...step, combine: mean, reduce },
      chain({ ...step, sortValues: true, reduce }, again),
    ][shape]
    const output = (name) => (key, value) => named.push([name, key, value])
    const stream = mapReduce(job, { memory: '4m', output })
    const items = records.map((one, id) => ({ ...one, id }))
    try {
      const pairs = await Readable.from(items).compose(stream).toArray()
      return { pairs, named, counters: stream.counters }
    } catch (error) {
      return { error: error.message, named }
    }
  }

  test('gives the pairs, named outputs, counters and error of calls made one by one', async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.array(record, { maxLength: 30, size: 'max' }),
        fc.nat(3),
        fc.integer({ min: 2, max: 9 }),
        async (records, shape, concurrency) => {
          expect(await outcomeOf(records, shape, concurrency)).toEqual(
            await outcomeOf(records, shape, undefined),
          )
        },
      ),
      { seed: 18, numRuns: 150 },
    )
  })

  test('goes on past a slow call, as far as the memory allows', async () => {
    const startedWithin = async (memory) => {
      let started = 0
      let startedMeanwhile = 0
      async function map(n, emit) {
        started++
        for (let before = -1; n === 0 && before < started; startedMeanwhile = started) {
          before = started
          await turns(20)
        }
        emit(n)
      }
      const pairs = await pairsOf(upTo(3000), { concurrency: 2, reducers: 0, map }, { memory })
      expect(pairs.map(([n]) => n)).toEqual(upTo(3000))
      return startedMeanwhile
    }
    expect(await startedWithin('64m')).toBe(3000)
    expect(await startedWithin('4m')).toBeLessThan(500)
  })

  test('reduces other keys while one with more values than fit is waiting', async () => {
    let release = (_) => {}
    const others = new Promise((resolve) => (release = resolve))
    const job = {
      concurrency: 3,
      map: (key, emit) => upTo(key < 2 ? 40_000 : 1).forEach((n) => void emit(key, [n, 'x'.repeat(100)])),
      async reduce(key, values, emit) {
        let next = 0
        if (key === 5) release(key)
        for (const [n] of values) {
          if (n !== next++) throw new Error('out of order')
          if (n === 10) await others
        }
        emit(key, next)
      },
    }
    expect(await pairsOf(upTo(6), job, { memory: '4m' })).toEqual(
      upTo(6).map((key) => [key, key < 2 ? 40_000 : 1]),
    )
  })

  test('gives pairs and errors without waiting for a slow source', async () => {
    const map = async (n, emit) => (n === 2 ? Promise.reject(new Error('two')) : emit(await delay(1, n)))
    const stream = mapReduce({ concurrency: 8, reducers: 0, map })
    const pairs = stream[Symbol.asyncIterator]()
    stream.write(1)
    expect((await pairs.next()).value).toEqual([1, undefined])
    stream.write(2)
    await expect(pairs.next()).rejects.toThrow('two')
  })

  test('when aborted, signals the calls under way and then runs cleanup', async () => {
    const events = []
    const controller = new AbortController()
    const job = {
      concurrency: 20,
      async map(_, _emit, { signal }) {
        events.push('start')
        await delay(60_000, 0, { signal }).finally(() => events.push('end'))
      },
      cleanup: () => void events.push('cleanup'),
    }
    const source = new PassThrough({ objectMode: true })
    const stream = source.pipe(mapReduce(job, { signal: controller.signal }))
    for (const n of upTo(25)) source.write(n)
    await vi.waitUntil(() => events.length === 20)
    controller.abort()
    await expect(stream.toArray()).rejects.toThrow(/abort/i)
    await vi.waitUntil(() => events.includes('cleanup'))
    expect(events).toEqual([...Array(20).fill('start'), ...Array(20).fill('end'), 'cleanup'])
  })

  test('keeps the order of inputs, one of which has a mapper', async () => {
    const inputs = {
      slow: { map: async (n, emit) => emit(await delay(5 - n, n)) },
      plain: { mapper: () => new PassThrough({ objectMode: true }) },
    }
    const items = [
      ['slow', 1],
      ['plain', [2]],
      ['slow', 3],
      ['plain', [4]],
    ]
    const job = { concurrency: 4, reducers: 0, inputs }
    expect((await pairsOf(items, job)).map(([n]) => n)).toEqual([1, 2, 3, 4])
    await expect(pairsOf([...items, 'stray'], job)).rejects.toThrow(/Record 5, 'stray': a job with inputs/)
  })

  test("throws a combiner's refusal from emit, where the call can catch it", async () => {
    async function map(value, emit) {
      try {
        emit('total', value)
      } catch {
        emit('refused', 1)
      }
    }
    expect(await pairsOf([1, 'x', 2], { concurrency: 3, map, combine: sum })).toEqual([
      ['refused', 1],
      ['total', 3],
    ])
  })

  test.each([
    [{ map: async (n) => [n, 1] }, /map returned/],
    [{ concurrency: 0, map() {} }, /concurrency must be a whole number from 1/],
    [{ mapper: () => new PassThrough({ objectMode: true }) }, /concurrency, which is for map and reduce/],
  ])('refuses mistake %#', async (fields, message) => {
    await expect(async () => pairsOf([1, 2], { concurrency: 4, ...fields })).rejects.toThrow(message)
  })
})

describe('a job', () => {
  test('keeps its order, skips a bad record, and has as many calls under way as it asks for', async () => {
    const job = jobText(
      `concurrency: 16, reducers: 0, cleanup: () => console.error('most', most, 'now', now),
      async map(line, emit) {
        most = Math.max(most, ++now)
        await sleep(line % 7)
        now--
        if (line === '80') throw new Error('invalid')
        emit(line)
      }`,
      `${SLEEP}; let now = 0, most = 0`,
    )
    const box = sandbox({ 'job.ts': job, in: numbers(400) })
    const { stdout, stderr } = await box.riffle([
      'run',
      '-q',
      'job.ts',
      'in',
      '--workers',
      '1',
      '--skip-bad',
      '1',
    ])
    expect(stdout).toBe(numbers(400).replace('\n80\n', '\n'))
    expect(stderr).toContain('most 16 now 0')
  })

  test.each([[[]], [['--state', 'state']]])(
    'gives each call its own task, and undoes a skipped one, with %j',
    async (flags) => {
      const job = (concurrency) =>
        jobText(
          `concurrency: ${concurrency},
        setup: (task) => ({ task, early: task.output('early') }),
        async map(line, emit, task) {
          const { state } = task
          state.kept ??= task.output('kept')
          emit(line % 5, 1)
          task.count('seen')
          await new Promise((done) => batched(() => done(task.output('called back')(task.text, task.offset))))
          await sleep(line % 3)
          state.kept(line, task.file)
          state.early(line, state.task.offset)
          state.task.count('sum', Number(line))
          if (line % 10 === 3) throw new Error('bad')
        },
        async reduce(key, values, emit) { await sleep(5 - key); emit(key, [...values].length) }`,
          `${SLEEP}; const waiting = []
        const batched = (then) => waiting.push(then) === 1 && setImmediate(() => waiting.splice(0).forEach((f) => f()))`,
        )
      const [plain, concurrent] = await Promise.all(
        [undefined, 7].map(async (concurrency) => {
          const box = sandbox({
            'job.ts': job(concurrency),
            'in/a': numbers(40),
            'in/b': numbers(3, 40),
            'in/c': numbers(57, 43),
          })
          const options = '-o out --workers 1 --skip-bad 10 --rejects rejects --report report.json'.split(' ')
          const { status, stderr } = await box.riffle(['run', 'job.ts', 'in', ...options, ...flags])
          expect(status, stderr).toBe(0)
          const { seen, sum } = box.json('report.json').counters
          const files = box
            .list('out')
            .filter((name) => name !== '_SUCCESS')
            .map((name) => [name, box.read(`out/${name}`)])
          return { seen, sum, rejects: box.read('rejects'), files }
        }),
      )
      expect(concurrent).toEqual(plain)
      expect(concurrent).toMatchObject({ seen: 90, sum: 4950 - 480 })
    },
  )

  test('gives the pairs, rejects and error of calls made one by one, whatever is bad and wherever', async () => {
    const LINES = {
      good: (id) => `{"id":${id},"ms":${id % 3}}`,
      slow: (id) => `{"id":${id},"ms":40}`,
      throws: (id) => `{"id":${id},"ms":${id % 20},"throws":true}`,
      unparsed: (id) => `{"id":${id},`,
      // The records on its two sides are in different batches.
      long: (id) => `{"id":${id},"ms":0,"padding":"${'x'.repeat(140_000)}"}`,
    }
    const job = (concurrency) =>
      jobText(
        `concurrency: ${concurrency}, reducers: 0,
        input: { ...r.ndjson(), plan: (files) => [files.map((file) => ({ file, start: 0, end: file.size }))] },
        async map({ id, ms, throws }, emit) { emit(id); await sleep(ms); if (throws) throw new Error('bad ' + id) }`,
        SLEEP,
      )
    async function outcomeOf(box, concurrency, skipBad) {
      const rejects = `rejects-${concurrency}`
      const options = { input: box.path('in'), workers: 1, skipBad, rejects: box.path(rejects) }
      try {
        const run = new Job({ name: 'job.ts', source: job(concurrency) }, options)
        return { pairs: await run.results().toArray(), rejects: box.read(rejects) }
      } catch (error) {
        return { error: error.message.split('\n')[0] }
      }
    }
    const file = fc.array(fc.constantFrom(...Object.keys(LINES)), { minLength: 2, maxLength: 7 })
    await fc.assert(
      fc.asyncProperty(
        fc.array(file, { minLength: 2, maxLength: 4 }),
        fc.integer({ min: 2, max: 30 }),
        fc.constantFrom(0, 1, 1, 2, 3),
        async (files, concurrency, shortBy) => {
          let id = 0
          const texts = files.map((kinds) => kinds.map((kind) => `${LINES[kind](id++)}\n`).join(''))
          const box = sandbox(Object.fromEntries(texts.map((text, n) => [`in/${n}`, text])))
          const bad = files.flat().flatMap((kind, id) => (['throws', 'unparsed'].includes(kind) ? [id] : []))
          const skipBad = Math.max(1, bad.length - shortBy)
          const [plain, concurrent] = await Promise.all(
            [1, concurrency].map((n) => outcomeOf(box, n, skipBad)),
          )
          expect(concurrent).toEqual(plain)
          if (skipBad < bad.length) return void expect(plain.error).toMatch(/in\/\d:\d: /)
          expect(plain.pairs.map(([key]) => key)).toEqual(upTo(id).filter((n) => !bad.includes(n)))
          expect(plain.rejects.match(/(?<=id\\":)\d+/g)?.map(Number) ?? []).toEqual(bad)
        },
      ),
      { seed: 18, numRuns: 10, endOnFailure: true },
    )
  }, 120_000)

  test.each([1, 8])('spends --skip-bad in input order, with a concurrency of %i', async (concurrency) => {
    const job = jobText(
      `concurrency: ${concurrency}, input: r.ndjson(), async map({ id }) { await sleep(200); if (id) throw new Error('first') }`,
      SLEEP,
    )
    const box = sandbox({ 'job.ts': job, in: `{"id":1}\n{}\n${'\n'.repeat(140_000)}{oops\n` })
    const run = (skipBad) => box.riffle(['run', 'job.ts', 'in', '--workers', '1', '--skip-bad', skipBad])
    const [none, one] = await Promise.all(['0', '1'].map(run))
    expect(none.stderr).toMatch(/in:1: Error: first/)
    expect(one.stderr).toMatch(/in:140003: bad record/)
  })

  test('takes back the status of a skipped record', async () => {
    const job = jobText(
      `concurrency: 2, reducers: 0,
      async map(line, emit, task) { task.status('at ' + line); await sleep(300 + 300 * line); if (line === '1') throw new Error('bad') }`,
      SLEEP,
    )
    const box = sandbox({ 'job.ts': job, in: numbers(2) })
    await box.riffle(['run', 'job.ts', 'in', '--skip-bad', '1', '--report', 'report.json'])
    expect(box.json('report.json').attempts[0].status).toBe('at 0')
  })

  test('slides across files', async () => {
    const job = jobText(
      `concurrency: 2, reducers: 0,
      async map(line, emit, task) { line === '0' ? await last : line === '11' && release(); emit(line, task.index) }`,
      'let release; const last = new Promise((done) => { release = done })',
    ).replace(
      'concurrency',
      'input: { ...r.lines(), plan: (files) => [files.map((file) => ({ file, start: 0, end: file.size }))] }, $&',
    )
    const files = Object.fromEntries(upTo(12).map((n) => [`in/${100 + n}`, `${n}\n`]))
    const { stdout } = await sandbox({ 'job.ts': job, ...files }).riffle(['run', 'job.ts', 'in'])
    expect(stdout).toBe(numbers(12).replaceAll('\n', '\t0\n'))
  })

  test.each(['run', 'check'])(
    'riffle %s reports the first error in input order, and cleans up after the last call',
    async (command) => {
      const job = jobText(
        `concurrency: 8, cleanup: () => process.getBuiltinModule('fs').writeSync(2, 'under way: ' + now + '.'),
      async map(line) { now++; await sleep({ 2: 30, 5: 90 }[line] ?? 1); now--; if (line >= 2) throw new Error('bad ' + line) }`,
        `${SLEEP}; let now = 0`,
      )
      const { status, stderr } = await sandbox({ 'job.ts': job, in: numbers(50) }).riffle([
        command,
        'job.ts',
        'in',
      ])
      expect([status, stderr]).toEqual([1, expect.stringMatching(/in:3: .*Error: bad 2/)])
      expect(new Set(stderr.match(/under way: \d+/g))).toEqual(new Set(['under way: 0']))
    },
  )

  test.each([
    ["async map(line) { await sleep(line === '3' ? 60_000 : 1) }", /in:4: .* no progress/],
    [
      "map: (line, emit) => emit(line), async reduce(key) { await sleep(key === '3' ? 60_000 : 1) }",
      /At the key '3': .* no progress/,
    ],
    ['async map(line, emit) { setTimeout(emit, 200, line) }', /emit was called after its task had ended/],
    [
      "map: (line, emit) => emit(line), async reduce(key, values) { if (key === '0') sleep(1).then(() => [...values]); else await sleep(50) }",
      /values was read after/,
    ],
    [
      'reducers: 0, async map(line, emit) { const url = new URL("http://a/"); emit(line, url); url.hash = line }',
      /in:1: .*was changed after it was emitted/s,
    ],
  ])('fails for %s', async (fields, message) => {
    const box = sandbox({ 'job.ts': jobText(`concurrency: 4, ${fields}`, SLEEP), in: numbers(9) })
    const { status, stderr } = await box.riffle([
      'run',
      'job.ts',
      'in',
      '--task-timeout',
      '1s',
      '--max-attempts',
      '1',
      '--reducers',
      fields.includes('reducers') ? '0' : '1',
    ])
    expect([status, stderr]).toEqual([1, expect.stringMatching(message)])
  })

  test('gives an output format its pairs in order, instances of classes too', async () => {
    const job = jobText(
      `concurrency: 4, reducers: 0,
      output: { name: 'numbered', open(out) { let n = 0; return { write: (key, url) => out.text(n++ + url.href + '\\n') } } },
      async map(line, emit) { await sleep(9 - 3 * line); emit(line, new URL('http://a/' + line)) }`,
      SLEEP,
    )
    const { stdout } = await sandbox({ 'job.ts': job, in: numbers(3) }).riffle(['run', 'job.ts', 'in'])
    expect(stdout).toBe('0http://a/0\n1http://a/1\n2http://a/2\n')
  })

  test('stays within its memory when calls emit, and keys hold, more than that', async () => {
    const job = jobText(
      `concurrency: 32,
      async map(line, emit) {
        for (let n = 0; n < 800; n++) { emit(line % 2, 'x'.repeat(10_000)); if (n % 100 === 0) await sleep(line === '0' ? 20 : 0) }
      },
      async reduce(key, values, emit) { await sleep(50); let chars = 0; for (const text of values) chars += text.length; emit(key, chars) }`,
      SLEEP,
    )
    const box = sandbox({ 'job.ts': job, in: numbers(32) })
    const { stdout, stderr } = await box.riffle([
      'run',
      'job.ts',
      'in',
      '--memory',
      '256m',
      '--reducers',
      '1',
    ])
    expect(stdout, stderr).toBe('0\t128000000\n1\t128000000\n')
  })
})
