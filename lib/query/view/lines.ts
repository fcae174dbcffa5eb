import { Writable } from 'node:stream'
import { StringDecoder } from 'node:string_decoder'
import { printable } from '../../base/text.js'

/** Takes text a line at a time, and writes what `show` makes of the lines. Its target is left open. */
export class LineView extends Writable {
  private readonly decoder = new StringDecoder()
  private partial = ''

  constructor(protected readonly target: Writable) {
    super()
    target.on('error', () => {}) // the write's callback gets the error
  }

  /** Lines as they are, but with their control characters escaped. */
  protected show(lines: string[]): string {
    return lines.map((line) => `${line.split('\t').map(printable).join('\t')}\n`).join('')
  }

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
