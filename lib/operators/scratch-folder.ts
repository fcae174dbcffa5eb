// The temporary files of one stream operator. No disk is touched until the first is needed.

import { tmpdir } from 'node:os'
import { MissingAddOn } from '../../codecs/add-ons.js'
import type { Codec } from '../../codecs/codec.js'
import { type Kinds, PATH, SIGNAL } from '../base/arguments.js'
import { option } from '../base/message.js'
import type { BlockStore } from '../scratch/blocks.js'
import { Scratch } from '../scratch/scratch.js'
import { localPath } from '../storage/paths.js'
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
  tmp?: string | undefined
  /** Destroys the stream when it is aborted. */
  signal?: AbortSignal | undefined
}

export const SCRATCH_OPTIONS: Kinds<ScratchOptions> = { tmp: PATH, signal: SIGNAL }

/** Owns an operator's scratch. End it with `release` or `destroy`. */
export class ScratchFolder {
  readonly scratch = new Scratch(() => this.ensureFolder())
  private readonly ending = new AbortController()
  readonly signal: AbortSignal = this.ending.signal
  private readonly tmp: string
  private folder?: string

  constructor(tmp: string = tmpdir()) {
    this.tmp = localPath(tmp, option('tmp'))
  }

  async store(spillCodec?: string, codecs: readonly Codec[] = []): Promise<BlockStore> {
    const codec = await spillCodecNamed(spillCodec ?? 'lz4', codecs).catch((error) => {
      // Nobody asked for the default, and runs are as right without it.
      if (spillCodec === undefined && error instanceof MissingAddOn) return undefined
      throw error
    })
    return { scratch: this.scratch, codec }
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
