// Python with pyarrow and DuckDB, the two references. They are installed on first use, into an ignored folder.

import { execFile } from 'node:child_process'
import { existsSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { ROOT } from '../../support/sandbox.js'

const PACKAGES = ['pyarrow==27.0.0', 'duckdb==2.0.1']
const FOLDER = join(ROOT, '.cache', `python-${PACKAGES.join('-').replaceAll('==', '-')}`)
const PRELUDE = `
import json, sys, duckdb, pyarrow as pa, pyarrow.parquet as pq
duckdb.sql('SET autoinstall_known_extensions = false')
given = json.loads(sys.argv[1])
result = None
`

const run = promisify(execFile)
let installing: Promise<void> | undefined

async function install() {
  if (existsSync(FOLDER)) return
  const unfinished = `${FOLDER}.part`
  rmSync(unfinished, { recursive: true, force: true })
  const options = ['--quiet', '--only-binary', ':all:', '--no-compile', '--target', unfinished]
  await run('python3', ['-m', 'pip', 'install', ...options, ...PACKAGES])
  renameSync(unfinished, FOLDER)
}

/**
 * Runs a script in a folder, and returns what it leaves in `result`, through JSON. It has `duckdb`, `pa`, `pq` and
 * `json` imported, and `given` as its input. It must not be indented.
 */
export async function python(folder: string, script: string, given: unknown = null) {
  installing ??= install()
  await installing
  const source = `${PRELUDE}${script}\nprint()\nprint(json.dumps(result, default=str), end='')`
  const env = { ...process.env, PYTHONPATH: FOLDER }
  const options = { cwd: folder, env, maxBuffer: 1 << 28 }
  const { stdout } = await run('python3', ['-c', source, JSON.stringify(given)], options)
  // DuckDB prints a progress bar before it, if a query is slow.
  return JSON.parse(stdout.slice(stdout.lastIndexOf('\n')))
}
