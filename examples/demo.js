// `npm start`: writes a few days of rotated, partly gzipped access logs, and runs a job over them.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { Job } from 'riffle-mr'

const FILES = ['access.log.3.gz', 'access.log.2.gz', 'access.log.1', 'access.log']
const PATHS = ['/', '/docs/', '/app.js', '/style.css', '/api/search', '/logo.png', '/download/riffle.tgz']
const LINES_PER_DAY = 25_000

let seed = 1
function below(limit) {
  seed = (seed * 48271) % 2147483647
  return seed % limit
}

function logOfDay(day) {
  return Array.from({ length: LINES_PER_DAY }, (_, line) => {
    const clock = new Date((line / LINES_PER_DAY) * 86_400_000).toISOString().slice(11, 19)
    const page = Math.min(below(PATHS.length), below(PATHS.length))
    const request = `"GET ${PATHS[page]} HTTP/1.1" 200 ${500 + below(900 * 3 ** page)}`
    return `192.0.2.${below(256)} - - [0${day}/Mar/2026:${clock} +0000] ${request} "-" "curl/8.5.0"\n`
  }).join('')
}

const logs = mkdtempSync(join(tmpdir(), 'access-logs-'))
try {
  for (const [index, name] of FILES.entries()) {
    const text = logOfDay(index + 1)
    writeFileSync(join(logs, name), name.endsWith('.gz') ? gzipSync(text) : text)
  }
  console.log(`Bytes sent per path in ${FILES.join(', ')}\n`)
  const job = new Job(new URL('bytes-per-path.ts', import.meta.url), { input: join(logs, 'access.log*') })
  await job.waitForCompletion({ verbose: true })
  for await (const [path, bytes] of job.results())
    console.log(path.padEnd(24), bytes.toLocaleString('en').padStart(14))
} finally {
  rmSync(logs, { recursive: true })
}
