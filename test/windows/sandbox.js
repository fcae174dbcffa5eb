// A folder for one test, and the installed package run inside it.

import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

const here = (name) => fileURLToPath(new URL(name, import.meta.url))
const BIN = here('node_modules/riffle-mr/bin/riffle.js')

/** Makes a folder holding `files`. */
export function sandbox(files = {}, parent = here('.')) {
  const folder = mkdtempSync(join(parent, 'Box é '))
  const path = (name) => join(folder, name)
  const tmp = path('.tmp')
  mkdirSync(tmp)

  function write(name, content) {
    mkdirSync(dirname(path(name)), { recursive: true })
    writeFileSync(path(name), content)
  }
  for (const [name, content] of Object.entries(files)) write(name, content)

  function start(args) {
    const NODE_OPTIONS = `--require ${JSON.stringify(here('strict-fs.cjs'))}`
    return spawn(process.execPath, args, { cwd: folder, env: { ...process.env, NODE_OPTIONS, TEMP: tmp } })
  }

  async function node(args, { status = 0, input = '' } = {}) {
    const child = start(args)
    child.stdin.on('error', () => {}).end(input)
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
    assert.equal(child.exitCode, status, stderr)
    assert.doesNotMatch(stderr, /FORBIDDEN ON WINDOWS/)
    assert.deepEqual(readdirSync(tmp), [])
    return { stdout, stderr }
  }

  return {
    folder,
    path,
    write,
    node,
    start: (args) => start([BIN, ...args]),
    /** Asserts the exit status, and that no temporary file is left. */
    riffle: (args, options) => node([BIN, ...args], options),
    read: (name) => readFileSync(path(name), 'utf8'),
    list: (name = '.') =>
      readdirSync(path(name))
        .filter((entry) => entry !== '.tmp')
        .sort(),
  }
}
