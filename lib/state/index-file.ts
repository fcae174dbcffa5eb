// An index file is only ever appended to, a line at a time, so a kill costs at most its last line.
//
//   file = line({ version, jobKey, secret })  line({ reads } | { entry } | { sighting })*
//   line = crc32:hex[8]  " "  json  LF

import fs from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { crc32 } from 'node:zlib'
import type { FileStamp, StateAccess, StateEntry } from './entry.js'
import { newId, stateFailure } from './files.js'
import type { LogPart } from './read-logs.js'

/** Raise it whenever the same job and bytes would give another entry, or a run's layout changes. */
export const STATE_VERSION = 2

const CRC_CHARS = 8

interface IndexLine extends Partial<Omit<StateAccess, 'folder'>> {
  readonly version?: number
  readonly reads?: LogPart
  readonly entry?: StateEntry
  readonly sighting?: FileStamp
}

const checksumOf = (json: string) => crc32(json).toString(16).padStart(CRC_CHARS, '0')

/** Appends to a new index file. It must be closed. */
export class IndexWriter {
  readonly name = `riffle-index-${newId()}`
  private fd?: number

  constructor(private readonly state: StateAccess) {}

  add(line: IndexLine): void {
    const { folder, jobKey, secret } = this.state
    try {
      if (this.fd === undefined) {
        this.fd = fs.openSync(join(folder, this.name), 'ax', 0o600)
        this.add({ version: STATE_VERSION, jobKey, secret })
      }
      const json = JSON.stringify(line)
      fs.appendFileSync(this.fd, `${checksumOf(json)} ${json}\n`)
    } catch (error) {
      throw stateFailure(error, folder)
    }
  }

  close(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd)
  }
}

/** The undamaged lines of an index, header first. Yields nothing if another version or job wrote it. */
export async function* readIndex(path: string, jobKey: string): AsyncGenerator<IndexLine> {
  const input = fs.createReadStream(path)
  try {
    let isHeader = true
    for await (const text of createInterface({ input })) {
      const json = text.slice(CRC_CHARS + 1)
      const isIntact = text.startsWith(`${checksumOf(json)} `)
      const line: IndexLine | undefined = isIntact ? JSON.parse(json) : undefined
      if (isHeader && (line?.version !== STATE_VERSION || line.jobKey !== jobKey)) return
      isHeader = false
      if (line) yield line
    }
  } catch {
    // What cannot be read is computed again.
  } finally {
    input.destroy()
  }
}
