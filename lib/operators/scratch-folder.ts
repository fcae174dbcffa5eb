// The temporary files of one stream operator. No disk is touched until the first is needed.

import { tmpdir } from 'node:os'
import { resolve } from 'node:path'
import type { Codec } from '../../codecs/codec.js'
import type { BlockStore } from '../scratch/blocks.js'
import { Scratch } from '../scratch/scratch.js'
import {
  makePrivateFolder,
  removePrivateFolder,
  removePrivateFolderSync,
  sweepPrivateFolders,
} from '../storage/private-folder.js'
import { spillCodecNamed } from '../task/environment.js'

/** What every operator that may overflow to disk takes. */
export interface ScratchOptions {
  /** Where temporary files go. The system's folder for them by default. */
  tmp?: string
  /** Destroys the stream when it is aborted. */
  signal?: AbortSignal
}

/** Owns an operator's scratch. End it with `release` or `destroy`. */
export class ScratchFolder {
  readonly scratch = new Scratch(() => this.ensureFolder())
  private readonly ending = new AbortController()
  readonly signal: AbortSignal = this.ending.signal
  private readonly tmp: string
  private folder?: string

  constructor(tmp: string = tmpdir()) {
    this.tmp = resolve(tmp)
  }

  async store(spillCodec = 'lz4', codecs: readonly Codec[] = []): Promise<BlockStore> {
    return { scratch: this.scratch, codec: await spillCodecNamed(spillCodec, codecs) }
  }

  /** Removes the files of work that has finished, without blocking the thread. */
  async release(): Promise<void> {
    this.scratch.close()
    if (this.folder) await removePrivateFolder(this.folder)
  }

  /** Removes them synchronously, because neither `pipeline` nor `break` waits for a stream to close. */
  destroy(reason?: unknown): void {
    this.ending.abort(reason)
    this.scratch.close()
    if (this.folder) removePrivateFolderSync(this.folder)
  }

  private ensureFolder(): string {
    this.signal.throwIfAborted()
    if (!this.folder) {
      this.folder = makePrivateFolder(this.tmp)
      void sweepPrivateFolders(this.tmp)
    }
    return this.folder
  }
}
