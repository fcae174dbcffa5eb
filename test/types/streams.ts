// Compiled, never run. Each `@ts-expect-error` fails the test if its line does compile.

import { createReadStream, createWriteStream } from 'node:fs'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { Socket } from 'node:net'
import { Duplex, PassThrough, Readable, type Stream, Transform, pipeline as withCallback } from 'node:stream'
import { finished, pipeline } from 'node:stream/promises'
import {
  accessLog,
  type DuplexOf,
  type Emit,
  mapReduce,
  mergeSorted,
  ndjson,
  type ReadableOf,
  read,
  sortBy,
  sum,
  toNdjson,
  write,
} from 'riffle-mr'
import { exactly } from './expect.js'

type Visit = { path: string; ms: number }
declare const request: IncomingMessage
declare const response: ServerResponse
declare const signal: AbortSignal
declare function cursor(): AsyncGenerator<Visit>
const visits = () => read('in', ndjson<Visit>())
const sorted = () => sortBy((visit: Visit) => visit.path)
const counted = () =>
  mapReduce({ map: (visit: Visit, emit: Emit<string, number>) => emit(visit.path, 1), combine: sum })

// Any number of stages.
await pipeline(visits(), write('out'))
await pipeline(visits(), sorted(), write('out'))
await pipeline(visits(), sorted(), counted(), write('out'), { signal })
await pipeline(visits(), sorted(), sorted(), counted(), write('out'))
await pipeline(visits(), sorted(), sorted(), sorted(), counted(), write('out'))
await pipeline(visits(), sorted(), sorted(), sorted(), sorted(), sorted(), counted(), write('out'))
await pipeline([visits(), sorted(), counted(), write('out')])
await pipeline(visits(), sorted())
withCallback(visits(), sorted(), counted(), write('out'), (error) => error?.message)
visits().pipe(sorted()).pipe(counted()).pipe(write('out'))
await finished(visits())

// Any source, and any stream between or after.
await pipeline(cursor(), sorted(), write('out'))
await pipeline(cursor, sorted(), counted(), write('out'))
await pipeline([{ path: '/', ms: 1 }], sorted(), write('out'))
await pipeline(Readable.from(cursor()), sorted(), new PassThrough({ objectMode: true }), write('out'))
await pipeline(visits(), new Transform({ objectMode: true }), counted(), createWriteStream('out'))
await pipeline(read(createReadStream('in'), accessLog()).batches(), write('out'))
await pipeline(read(request, ndjson<Visit>()), counted(), write(response, toNdjson()))
await pipeline(
  mergeSorted([visits(), cursor()], (visit) => exactly<Visit>()(visit) ?? visit.ms),
  write('out'),
)
await pipeline(
  read('in'),
  sortBy((line) => line.length),
  write('out'),
)

// A function as a stage knows its records.
await pipeline(
  visits(),
  async function* (source) {
    for await (const visit of source) yield exactly<Visit>()(visit) ?? visit
  },
  sorted(),
  write('out'),
)
await pipeline(
  visits(),
  sorted(),
  async function* (source: AsyncIterable<Visit>) {
    for await (const visit of source) yield visit.path
  },
  write('out'),
)
await pipeline(
  cursor,
  counted(),
  async function* (source) {
    for await (const pair of source) yield exactly<[key: string, value: number]>()(pair) ?? pair
  },
  write('out'),
)
await pipeline(visits(), async (source) => {
  for await (const visit of source) exactly<Visit>()(visit)
})
await pipeline(visits(), sorted(), async (source) => {
  for await (const visit of source) exactly<Visit>()(visit)
})
await pipeline(visits(), sorted(), async (source: AsyncIterable<Visit>) => source)

// Reading.
for await (const visit of visits()) exactly<Visit>()(visit)
for await (const visit of visits().pipe(sorted())) exactly<Visit>()(visit)
for await (const visit of visits().iterator({ destroyOnReturn: false })) exactly<Visit>()(visit)
for await (const batch of visits().batches()) exactly<Visit[]>()(batch)
for await (const line of read('in')) exactly<string>()(line)
for await (const [path, count] of counted().end())
  exactly<[string, number]>()([path, count] as [typeof path, typeof count])
exactly<Visit[]>()(await visits().toArray())
exactly<Visit[]>()(await visits().compose(sorted()).toArray())
exactly<Visit[]>()(await Readable.from(cursor()).pipe(sorted()).toArray())
await Readable.from(cursor()).compose(sorted()).compose(counted()).toArray()
Readable.from(cursor())
  .compose(new PassThrough())
  .on('end', () => {})
Readable.from(cursor()).compose(async function* (source) {
  yield* source
})
exactly<Visit | null>()(visits().read())
exactly<Visit | undefined>()(await visits().find((visit) => visit.ms > 1))
exactly<number>()(await visits().reduce((total, visit) => total + visit.ms, 0))
exactly<string[]>()(
  await visits()
    .filter((visit) => visit.ms > 1)
    .map(async (visit) => visit.path, { concurrency: 4 })
    .flatMap((path) => path.split('/'))
    .take(3)
    .toArray(),
)
visits()
  .on('data', (visit) => exactly<Visit>()(visit))
  .on('error', (error) => error.message)
  .once('data', (visit) => exactly<Visit>()(visit))
  .batches()
sorted()
  .on('data', (visit) => exactly<Visit>()(visit))
  .write({ path: '/', ms: 1 })

// They are what Node's own functions take.
export const plain: [Readable, Duplex, NodeJS.ReadableStream, NodeJS.ReadWriteStream] = [
  visits(),
  sorted(),
  visits(),
  counted(),
]
export const typed: [AsyncIterable<Visit>, ReadableOf<Visit>, ReadableOf<object>, DuplexOf<Visit>] = [
  visits(),
  sorted(),
  visits(),
  sorted(),
]
Readable.toWeb(visits())
Duplex.toWeb(counted())

// @ts-expect-error: a visit has no such field
for await (const visit of sorted()) visit.url
// @ts-expect-error: nor is it a number
export const numbers: ReadableOf<number> = visits()
// @ts-expect-error: however it is read
export const iterable: AsyncIterable<number> = visits()
const first = await visits()[Symbol.asyncIterator]().next()
if (!first.done) exactly<Visit>()(first.value)

// What Riffle adds to Node's types leaves other streams as they were.
export class Doubling extends Transform {}
export const others: [Stream, Readable, Duplex] = [new Doubling(), new Doubling(), new Socket()]
