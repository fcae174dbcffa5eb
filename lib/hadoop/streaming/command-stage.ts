// The stage that passes pairs through a command.

import type { Readable } from 'node:stream'
import { countGarbage } from '../../base/gc.js'
import { sampleOf } from '../../base/text.js'
import type { ByteSpan } from '../../bytes/byte-span.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { Child, type ChildOptions, CommandError } from './child.js'
import { type Encoder, PROTOCOLS } from './protocols.js'
import type { CommandIO } from './spec.js'
import { ProtocolError, type Stage } from './stage.js'

const WRITE_BYTES = 32 << 10

/** Starts a command at once. Its output is passed on as it arrives, whatever else the task is waiting for. */
export class CommandStage implements Stage {
  private readonly unwritten = new ByteWriter(4 * WRITE_BYTES)
  private readonly child: Promise<Child>

  constructor(
    private readonly command: Omit<ChildOptions, 'consume'>,
    private readonly io: CommandIO,
    /** A mapper's encoder may change from one file to the next. */
    public encode: Encoder,
    private readonly next: Stage,
  ) {
    this.child = Child.start({ ...command, consume: (stdout) => this.consume(stdout) })
    this.child.catch(() => {}) // thrown by whatever needs the child next
  }

  take(key: ByteSpan, value: ByteSpan): void {
    this.encode(this.unwritten, key, value)
  }

  takeCopies(key: ByteSpan, value: ByteSpan, times: number): void {
    const { unwritten } = this
    const start = unwritten.at
    this.encode(unwritten, key, value)
    const end = start + times * (unwritten.at - start)
    // Each round doubles what is there.
    while (unwritten.at < end)
      unwritten.copy(unwritten, start, Math.min(unwritten.at, start + end - unwritten.at))
  }

  /** Takes pairs that are already in the command's input format. */
  takeEncoded(bytes: Buffer): void {
    this.unwritten.append(bytes)
  }

  settle(): Promise<void> | undefined {
    return this.unwritten.at < WRITE_BYTES ? undefined : this.flush()
  }

  async end(): Promise<void> {
    if (this.unwritten.at > 0) await this.flush()
    await (await this.child).end()
    await this.next.end()
  }

  private async flush(): Promise<void> {
    await (await this.child).write(this.unwritten.written())
    this.unwritten.at = 0
  }

  private async consume(stdout: Readable): Promise<void> {
    const { io, next } = this
    const { workerState, settings } = this.command.context.attempt.environment
    const decoder = PROTOCOLS[io.output].decoder(next, io)
    const undecoded = new ByteWriter()
    let unfinishedBytes = 0

    function decode(isLast: boolean): void {
      try {
        undecoded.discard(decoder(undecoded, isLast))
      } catch (error) {
        if (!(error instanceof ProtocolError)) throw error
        throw new CommandError(`wrote something that is not ${io.output}: ${error.message}`)
      }
      unfinishedBytes = undecoded.at
      if (undecoded.at <= settings.maxRecordBytes) return
      const advice = `Check that it writes ${io.output}, or raise --max-record`
      throw new CommandError(
        `wrote a pair of more than ${settings.maxRecordBytes} bytes, which starts ${sampleOf(undecoded.written())} ${advice}`,
      )
    }

    for await (const chunk of stdout) {
      undecoded.append(chunk)
      countGarbage(chunk.length)
      workerState.markAlive()
      // Scanning a long pair again after each chunk would take quadratic time.
      if (undecoded.at >= 1.125 * unfinishedBytes) decode(false)
      await next.settle()
    }
    decode(true)
  }
}
