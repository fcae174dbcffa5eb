// The Duplex around an operator's work. Records cross it one at a time, and cost no promise unless
// somebody has to wait: the writer for a spill, or the work for a slow reader.

import { Duplex } from 'node:stream'
import { InputError, partsOf, RiffleError } from '../base/errors.js'
import { message } from '../base/message.js'
import { describe } from '../base/text.js'
import type { ScratchFolder } from './scratch-folder.js'

/** Takes one record. Returns a promise if the next must wait for it. */
export type Consumer = (record: unknown) => Promise<void> | undefined

/** An operator's work. */
export interface Transformer {
  start?(): Promise<void>
  readonly transform: Consumer
  /** The input has ended. Resolves once all the output has been pushed. */
  flush(): Promise<void>
  /** The stream was destroyed, whether or not it had ended. */
  cancel?(reason: unknown): Promise<void>
}

/** Adds the record to one of Riffle's own errors. An error of the user's own passes unchanged. */
export function blameRecord(error: unknown, number: number, record: unknown): unknown {
  if (!(error instanceof RiffleError)) return error
  const Blamed = error instanceof InputError ? InputError : RiffleError
  return new Blamed(message`Record ${number}, ${describe(record)}: ${partsOf(error)}`, { cause: error })
}

/** Runs a Transformer as a stream. */
export class Operator extends Duplex {
  private transformer!: Transformer
  private blockedPush?: { resolve(): void; reject(reason: unknown): void }

  constructor(
    private readonly scratchFolder: ScratchFolder,
    private readonly open: (push: Consumer, fail: (error: unknown) => void) => Promise<Transformer>,
    signal?: AbortSignal,
  ) {
    super({ objectMode: true, signal })
  }

  override _construct(done: (error?: Error) => void): void {
    const start = async () => {
      this.transformer = await this.open((record) => this.pushOrWait(record), this.fail)
      await this.transformer.start?.()
    }
    start().then(
      () => done(),
      (error) => done(asStreamError(error)),
    )
  }

  override _write(record: unknown, _encoding: string, done: (error?: Error) => void): void {
    let pause: Promise<void> | undefined
    try {
      pause = this.transformer.transform(record)
    } catch (error) {
      pause = Promise.reject(error)
    }
    if (pause) pause.then(() => done(), this.fail)
    else done()
  }

  /**
   * With no reader yet, the writable side finishes first, so that it can be awaited before anything is read.
   * Otherwise it finishes last, as a Transform's does: `compose` misses any error that comes after 'finish'.
   */
  override _final(done: () => void): void {
    const isBeingRead = this.listenerCount('readable') + this.listenerCount('data') > 0
    if (!isBeingRead) done()
    this.produce().then(isBeingRead ? done : undefined, this.fail)
  }

  override _read(): void {
    this.blockedPush?.resolve()
    this.blockedPush = undefined
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.scratchFolder.destroy(error ?? undefined)
    this.blockedPush?.reject(this.scratchFolder.signal.reason)
    // `transformer` is missing if it could not be opened.
    const cancelling = this.transformer?.cancel?.(this.scratchFolder.signal.reason)
    void Promise.allSettled([cancelling]).then(() => done(error))
  }

  private async produce(): Promise<void> {
    await this.transformer.flush()
    const { failure } = this.scratchFolder.scratch
    if (failure) throw failure
    await this.scratchFolder.release()
    this.push(null)
  }

  private pushOrWait(record: unknown): Promise<void> | undefined {
    if (this.destroyed) throw this.scratchFolder.signal.reason
    if (this.push(record)) return undefined
    if (this.destroyed) throw this.scratchFolder.signal.reason
    return new Promise((resolve, reject) => {
      this.blockedPush = { resolve, reject }
    })
  }

  private readonly fail = (error: unknown) => this.destroy(asStreamError(error))
}

/** A stream treats a falsy error as none, and would go on as if all were well. */
function asStreamError(thrown: unknown): Error {
  return (thrown as Error) || new RiffleError(`The job threw ${describe(thrown)}.`)
}
