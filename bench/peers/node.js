// What a Node developer writes without an engine: readline and a Map, with everything in memory.
// usage: node node.js PROGRAM INPUT OUTPUT
import { once } from 'node:events'
import { createReadStream, createWriteStream, mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { pipeline } from 'node:stream/promises'
import { createGunzip } from 'node:zlib'
import { countSessions, REQUEST, secondsOf } from '../jobs/request.js'

const LINES_PER_WRITE = 10_000

const table = new Map()
const results = []

function add(key, amount) {
  table.set(key, (table.get(key) ?? 0) + amount)
}

function append(key, value) {
  const values = table.get(key)
  if (values) values.push(value)
  else table.set(key, [value])
}

const programs = {
  wordcount: {
    onLine(line) {
      for (const word of line.split(' ')) add(word, 1)
    },
  },
  logs: {
    onLine(line) {
      const request = REQUEST.exec(line)
      if (request) add(request[6], Number(request[8]))
    },
  },
  sessions: {
    onLine(line) {
      const request = REQUEST.exec(line)
      if (request) append(request[1], secondsOf(request))
    },
    finish: (times) => countSessions(times.sort((a, b) => a - b)),
  },
  sort: { onLine: (line) => results.push(line) },
  activity: {
    onLine(line) {
      const { user, time, action, ms } = JSON.parse(line)
      append(user.id, { time, action, ms })
    },
    finish(steps) {
      let purchases = 0
      let totalMs = 0
      let lastSeen = ''
      for (const { time, action, ms } of steps) {
        if (action === 'buy') purchases++
        totalMs += ms
        if (time > lastSeen) lastSeen = time
      }
      return [steps.length, purchases, totalMs, lastSeen].join('\t')
    },
  },
}

function* inChunks(lines) {
  for (let start = 0; start < lines.length; start += LINES_PER_WRITE) {
    yield `${lines.slice(start, start + LINES_PER_WRITE).join('\n')}\n`
  }
}

const [program, input, output] = process.argv.slice(2)
const { onLine, finish = String } = programs[program]

for (const name of readdirSync(input)) {
  const file = createReadStream(join(input, name))
  const lines = createInterface({ input: name.endsWith('.gz') ? file.pipe(createGunzip()) : file })
  await once(lines.on('line', onLine), 'close')
}
for (const [key, value] of table) results.push(`${key}\t${finish(value)}`)
mkdirSync(output)
await pipeline(inChunks(results.sort()), createWriteStream(join(output, 'part-0')))
