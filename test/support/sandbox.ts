// A folder for one test, and the built product run inside it.

import { spawn } from 'node:child_process'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
export const BIN = join(ROOT, 'bin/riffle.js')

/** Public logs and a novel, kept outside the project. Tests that need them are skipped where they are absent. */
export const REAL = join(ROOT, '../shared/real')
export const hasRealData = existsSync(REAL)

export const example = (name) => join(ROOT, 'examples', name)

/** A job file's text, with every public name in scope under `r`, around the fields of its definition. */
export const jobText = (fields, preamble = '') =>
  `import * as r from 'riffle-mr'\n${preamble}\nexport default r.defineJob({\n${fields}\n})\n`

/** Makes a folder holding `files`, which is removed when the test ends. Its `tmp` is the product's TMPDIR. */
export function sandbox(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'sandbox-')))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }))
  const path = (...parts) => join(folder, ...parts)
  const tmp = path('.tmp')
  mkdirSync(tmp)

  function write(name, content) {
    mkdirSync(dirname(path(name)), { recursive: true })
    writeFileSync(path(name), content)
    return path(name)
  }
  for (const [name, content] of Object.entries(files)) write(name, content)

  /** Starts `riffle`. `done` resolves to its status and output. Without `input`, its stdin is left open. */
  function start(args, { input = undefined, env = {} } = {}) {
    const child = spawn(process.execPath, [BIN, ...args], {
      cwd: folder,
      env: { ...process.env, TMPDIR: tmp, ...env },
    })
    onTestFinished(() => void child.kill('SIGKILL'))
    const chunks = { stdout: [], stderr: [] }
    for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => chunks[name].push(chunk))
    child.stdin.on('error', () => {})
    if (input !== undefined) child.stdin.end(input)
    const done = new Promise((resolve) => {
      child.on('close', (status) => {
        const bytes = Buffer.concat(chunks.stdout)
        resolve({ status, bytes, stdout: bytes.toString(), stderr: Buffer.concat(chunks.stderr).toString() })
      })
    })
    return { child, done }
  }

  const list = (name = '.') =>
    readdirSync(path(name))
      .filter((entry) => entry !== '.tmp')
      .sort()
  return {
    folder,
    tmp,
    path,
    write,
    list,
    start,
    read: (name) => readFileSync(path(name), 'utf8'),
    json: (name) => JSON.parse(readFileSync(path(name), 'utf8')),
    /** The text of each part file in an output folder. */
    parts: (name) =>
      list(name)
        .filter((entry) => entry.startsWith('part-'))
        .map((entry) => readFileSync(path(name, entry), 'utf8')),
    /** Whatever the product has left in its TMPDIR. */
    litter: () => readdirSync(tmp),
    riffle: (args, options = {}) => start(args, { input: '', ...options }).done,
  }
}
