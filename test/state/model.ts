// A folder of logs that changes at random, as real ones do and worse, and jobs that notice every difference.

import fs from 'node:fs'
import { gunzipSync, gzipSync } from 'node:zlib'
import { expect } from 'vitest'
import { seededRandom } from '../../bench/data/lines.js'
import { chain, csv, fixedLength, lines, multiline, ndjson, sum, syslog } from '../../dist/lib/index.js'
import { sandbox } from '../support/sandbox.js'
import { runInProcess } from './in-process.js'

/** Keeps every record, its offset and its order in the output. */
const listing = (input) => ({
  input,
  map(record, emit, task) {
    const text = JSON.stringify(record)
    task.count('characters', text.length)
    if (text.includes('77')) task.output('sevens')(text)
    if (text.includes('666')) throw new Error('beastly')
    emit(text.length % 5, `${task.offset} ${text}`)
  },
})

/** Each has a job, and makes a record from a number. */
export const SUBJECTS = {
  lines: { job: listing(lines()), record: (n) => `line ${n} é${['\n', '\n', '\r\n', '\r'][n % 4]}` },
  delimited: { job: listing(lines({ delimiter: '<>' })), record: (n) => `${n}\n<>` },
  multiline: {
    job: listing(multiline({ start: /^#/ })),
    record: (n) => `# ${n}\n${'  at frame\n'.repeat(n % 97 === 0 ? 900 : n % 3)}`,
  },
  csv: {
    job: listing(csv()),
    head: (n) => `id,name${n % 3}\n`,
    record: (n) => (n % 4001 === 0 ? `${n},"two\nlines"\n` : `${n},"a name, ${'long '.repeat(20)}"\n`),
  },
  fixedLength: { job: listing(fixedLength(50)), record: (n) => String(n).padEnd(50) },
  syslog: {
    job: listing(syslog()),
    record: (n) => `${['Jan', 'Jul', 'Dec'][n % 3]} 15 10:00:00 host app: ${n}\n`,
  },
  mapOnly: { job: { ...listing(ndjson()), reducers: 0 }, record: (n) => `{"n":${n},"s":"some text"}\n` },
  byFile: {
    job: chain(
      { map: (line, emit, task) => emit([task.file, line.length], 1), combine: sum },
      { map: ([key, count], emit) => emit(count, key) },
    ),
    record: (n) => `${n} and some more\n`,
  },
}

/** Makes random changes to the sandbox's `in`. Calling the result makes one, and returns its name. */
export function changingLogs(box, { record, head = (_) => '' }, below) {
  const records = (count) => Array.from({ length: count }, () => record(below(100_000))).join('')
  const fresh = () => Buffer.from(head(below(9)) + records([0, 3, 300, 1500][below(4)]))
  const read = (path) => (path.endsWith('.gz') ? gunzipSync(fs.readFileSync(path)) : fs.readFileSync(path))
  const write = (path, bytes) => fs.writeFileSync(path, path.endsWith('.gz') ? gzipSync(bytes) : bytes)
  let names = 0
  const newPath = (like = '') => box.path('in', `${below(10)}-${names++}${like.endsWith('.gz') ? '.gz' : ''}`)
  const splice = (path, at, removed, added) => {
    const bytes = read(path)
    write(path, Buffer.concat([bytes.subarray(0, at), Buffer.from(added), bytes.subarray(at + removed)]))
  }
  const somewhere = (path) => below(read(path).length + 1)

  const changes = {
    create: () => write(newPath(), fresh()),
    append: (path) => splice(path, Infinity, 0, records(1 + below(400))),
    appendHalfALine: (path) => splice(path, Infinity, 0, records(2).slice(0, -1 - below(6))),
    overwriteAByte(path) {
      const { atime, mtime } = fs.statSync(path)
      // Often at the edge of an extent, where two entries depend on it.
      const at = below(2) ? somewhere(path) : Math.max(0, (somewhere(path) & ~4095) + below(3) - 1)
      splice(path, at, 1, '\n\r7#'[below(4)])
      fs.utimesSync(path, atime, mtime)
    },
    insert: (path) => splice(path, somewhere(path), below(50), records(1)),
    truncate: (path) => splice(path, somewhere(path), Infinity, ''),
    rotate(path) {
      fs.renameSync(path, newPath(path))
      write(path, fresh())
    },
    copyTruncate(path) {
      fs.copyFileSync(path, newPath(path))
      // A writer that does not append leaves a hole.
      write(path, Buffer.concat([Buffer.alloc(below(2) * read(path).length), fresh()]))
    },
    compressOrUnpack(path) {
      write(path.endsWith('.gz') ? newPath() : newPath('.gz'), read(path))
      fs.rmSync(path)
    },
    copy: (path) => fs.copyFileSync(path, newPath(path)),
    remove: (path) => fs.rmSync(path),
    postdate: (path) => fs.utimesSync(path, new Date(), new Date(Date.now() + below(400) * 86_400_000)),
    damageTheState() {
      const kept = fs.existsSync(box.path('state')) ? box.list('state') : []
      if (kept.length === 0) return
      const path = box.path('state', kept[below(kept.length)])
      const bytes = fs.readFileSync(path)
      bytes[below(bytes.length)] ^= 1
      fs.writeFileSync(path, below(2) ? bytes : bytes.subarray(0, below(bytes.length)))
    },
  }

  fs.mkdirSync(box.path('in'))
  write(newPath(), Buffer.from(head(0) + records(1500)))
  return () => {
    const files = box.list('in')
    const kinds = Object.keys(changes)
    const kind = files.length === 0 ? 'create' : files.length > 4 ? 'remove' : kinds[below(kinds.length)]
    changes[kind](box.path('in', files[below(files.length)] ?? ''))
    return kind
  }
}

/** Compares a run with --state to a fresh one after each change. Returns how many records were reused. */
export async function followModel(subject, seed, steps) {
  const box = sandbox()
  const { below } = seededRandom(seed)
  const change = changingLogs(box, subject, below)
  const outcome = (options) =>
    runInProcess(box, subject.job, { skipBad: 1e6, ...options }).catch(({ message }) => ({
      // Which of several bad files is met first depends on the tasks.
      answer: /^\S+\/in\//.test(message) ? 'an input was refused' : message,
      reused: 0,
    }))
  const history = []
  let reused = 0
  for (let step = 0; step < steps; step++) {
    const splitSize = [undefined, 4096, 10_001][below(3)]
    const kept = await outcome({ state: box.path('state'), splitSize, workers: 1 + (step % 2) })
    expect(kept.answer, `seed ${seed}, after ${history.join(', ')}`).toEqual((await outcome({})).answer)
    reused += kept.reused
    history.push(change())
  }
  return reused
}
