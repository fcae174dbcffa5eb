// The file that `--rejects` names. It is opened once, because a pipe's reader ends when it is closed.

import { type FileHandle, writeFile } from 'node:fs/promises'
import type { ByteStream } from '../../codecs/codec.js'
import { outputFailure } from '../output/part-files.js'
import { openQuotingFile, truncate } from '../output/quoting-file.js'

/** It must be closed. */
export class RejectsFile {
  private file?: FileHandle

  constructor(private readonly path: string) {}

  /** Starts an empty list of records from `sources`. */
  async open(sources: readonly string[]): Promise<void> {
    this.file = await openQuotingFile(this.path, sources).catch(this.fail)
    await truncate(this.file).catch(this.fail)
  }

  async add(ndjson: ByteStream): Promise<void> {
    if (this.file) await writeFile(this.file, ndjson).catch(this.fail)
  }

  async close(): Promise<void> {
    await this.file?.close().catch(this.fail)
  }

  private readonly fail = (error: unknown): never => {
    throw outputFailure(error, this.path)
  }
}
