// The file that `--rejects` names. It is opened once, because a pipe's reader ends when it is closed.

import type { FileHandle } from 'node:fs/promises'
import type { ByteStream } from '../../codecs/codec.js'
import { outputFailure } from '../output/part-files.js'
import { empty, openQuotingFile } from '../output/quoting-file.js'

/** It must be closed. */
export class RejectsFile {
  private file?: FileHandle

  constructor(private readonly path: string) {}

  /** Starts an empty list of records from `sources`. */
  open(sources: readonly string[]): Promise<void> {
    return this.guard(async () => {
      this.file = await openQuotingFile(this.path, sources)
      await empty(this.file)
    })
  }

  add(ndjson: string | ByteStream): Promise<void> {
    return this.guard(async () => {
      for await (const chunk of typeof ndjson === 'string' ? [ndjson] : ndjson)
        await this.file?.appendFile(chunk)
    })
  }

  close(): Promise<void> {
    return this.guard(async () => this.file?.close())
  }

  private guard(operation: () => Promise<void>): Promise<void> {
    return operation().catch((error) => {
      throw outputFailure(error, this.path)
    })
  }
}
