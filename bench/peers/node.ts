// What a Node developer writes without an engine: readline and a Map, with everything in memory.
// usage: node node.js PROGRAM INPUT OUTPUT
import { once } from 'node:events'
import { createReadStream, createWriteStream, mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { pipeline } from 'node:stream/promises'
import { createGunzip } from 'node:zlib'
import { countSessions, REQUEST, secondsOf } from '../jobs/request.js'
import type { ProgramName } from '../workloads.js'

const LINES_PER_WRITE = 10_000

interface Step {
  time: string
  action: string
  ms: number
}

interface NodeProgram {
  onLine(line: string): void
  /** The output's lines, in any order. */
  finish(): string[]
}

const totals = new Map<string, number>()
const times = new Map<string, number[]>()
const steps = new Map<string, Step[]>()
const rows: string[] = []

function add(key: string, amount: number): void {
  totals.set(key, (totals.get(key) ?? 0) + amount)
}

function append<V>(table: Map<string, V[]>, key: string, value: V): void {
  const values = table.get(key)
  if (values) values.push(value)
  else table.set(key, [value])
}

function linesOf<V>(table: Map<string, V>, reduce: (value: V) => unknown = String): string[] {
  return Array.from(table, ([key, value]) => `${key}\t${reduce(value)}`)
}

function describeActivity(steps: Step[]): string {
  let purchases = 0
  let totalMs = 0
  let lastSeen = ''
  for (const { time, action, ms } of steps) {
    if (action === 'buy') purchases++
    totalMs += ms
    if (time > lastSeen) lastSeen = time
  }
  return [steps.length, purchases, totalMs, lastSeen].join('\t')
}

const programs: Record<string, NodeProgram> = {
  wordcount: {
    onLine(line) {
      for (const word of line.split(' ')) add(word, 1)
    },
    finish: () => linesOf(totals),
  },
  logs: {
    onLine(line) {
      const request = REQUEST.exec(line)
      if (request) add(request[6], Number(request[8]))
    },
    finish: () => linesOf(totals),
  },
  sessions: {
    onLine(line) {
      const request = REQUEST.exec(line)
      if (request) append(times, request[1], secondsOf(request))
    },
    finish: () => linesOf(times, (seconds) => countSessions(seconds.sort((a, b) => a - b))),
  },
  sort: { onLine: (line) => rows.push(line), finish: () => rows },
  activity: {
    onLine(line) {
      const { user, time, action, ms } = JSON.parse(line)
      append(steps, user.id, { time, action, ms })
    },
    finish: () => linesOf(steps, describeActivity),
  },
} satisfies Record<ProgramName, NodeProgram>

function* inChunks(lines: string[]) {
  for (let start = 0; start < lines.length; start += LINES_PER_WRITE) {
    yield `${lines.slice(start, start + LINES_PER_WRITE).join('\n')}\n`
  }
}

const [program, input, output] = process.argv.slice(2)
const { onLine, finish } = programs[program]

for (const name of readdirSync(input)) {
  const file = createReadStream(join(input, name))
  const lines = createInterface({ input: name.endsWith('.gz') ? file.pipe(createGunzip()) : file })
  await once(lines.on('line', onLine), 'close')
}
mkdirSync(output)
await pipeline(inChunks(finish().sort()), createWriteStream(join(output, 'part-0')))
