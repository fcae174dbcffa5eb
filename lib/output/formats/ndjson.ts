import { checkOptions, FLAG } from '../../base/arguments.js'
import { jsonText } from '../cells.js'
import type { OutputFormat } from '../format.js'

/** Options of `toNdjson()`. */
export interface ToNdjsonOptions {
  /** Writes each value alone, without its key. */
  valuesOnly?: boolean
}

/** One JSON object a line: `{"key":…,"value":…}`. A Date is ISO and a bigint is exact. */
export function toNdjson(options: ToNdjsonOptions = {}): OutputFormat {
  checkOptions('toNdjson', options, { valuesOnly: FLAG })
  const { valuesOnly = false } = options
  return {
    name: valuesOnly ? 'ndjson values' : 'ndjson',
    extension: '.ndjson',
    open(out) {
      function writeLine(value: unknown): void {
        out.text(jsonText(value))
        out.byte(0x0a)
      }
      return {
        write: (key, value) => writeLine(valuesOnly ? value : { key, value }),
        writeRow: writeLine,
        writeLone: writeLine,
      }
    },
  }
}
