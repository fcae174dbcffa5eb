import { Writable } from 'node:stream'
import { StringDecoder } from 'node:string_decoder'
import { printable } from '../../base/text.js'
import type { Draft } from '../../task/spec.js'

/** The write's callback gets the error. */
const ignore = () => {}

/** Takes text a line at a time, and writes what `show` makes of the lines. Its target is left open. */
export class LineView extends Writable {
  private readonly decoder = new StringDecoder()
  private partial = ''

  constructor(protected readonly target: Writable) {
    super()
    if (!target.listeners('error').includes(ignore)) target.on('error', ignore)
  }

  /** Lines as they are, but with their control characters escaped. */
  protected show(lines: string[]): string {
    return lines.map((line) => `${line.split('\t').map(printable).join('\t')}\n`).join('')
  }

  /** Shows the result so far, until the next draft or the result takes its place. */
  showDraft(_draft: Draft): void {}

  /** Writes whatever is buffered. */
  flush(): void {}

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error | null) => void): void {
    const lines = (this.partial + this.decoder.write(chunk)).split('\n')
    this.partial = lines.pop() as string
    this.print(this.show(lines), done)
  }

  protected print(text: string, done?: (error?: Error | null) => void): void {
    // The job's progress bar may be on the line where this starts.
    const clears = text !== '' && 'isTTY' in this.target && process.env.TERM !== 'dumb'
    this.target.write(clears ? `\x1b[K${text}` : text, done)
  }
}
