// Archives as real programs write them.

import { execFileSync, spawnSync } from 'node:child_process'

export const hasArchivers = ['tar', 'zip', 'python3'].every(
  (command) => spawnSync(command, ['--version']).status === 0,
)

/** Runs a line of shell in a sandbox. */
export const shell = (box, line) => execFileSync('sh', ['-c', line], { cwd: box.folder, stdio: 'pipe' })

const PRELUDE = `
import io, sys, tarfile, zipfile
def add(tar, name, data=b'', **fields):
    info = tarfile.TarInfo(name)
    info.size = len(data)
    for key, value in fields.items(): setattr(info, key, value)
    tar.addfile(info, io.BytesIO(data))
`

/** Runs Python in a sandbox, with `tarfile`, `zipfile` and `add(tar, name, data, **fields)`. */
export const python = (box, code) =>
  execFileSync('python3', ['-c', PRELUDE + code], { cwd: box.folder, stdio: 'pipe' })
