// What a file's name tells `write` about its codec and format.

import type { Codec } from '../../codecs/codec.js'
import { codecForExtension } from '../../codecs/registry.js'
import { RiffleError, UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import type { OutputFormat } from '../output/format.js'
import { toCsv, tsvTableWriter } from '../output/formats/csv.js'
import { toNdjson } from '../output/formats/ndjson.js'
import { toParquet } from '../output/formats/parquet/parquet.js'
import { toLines, toTsv } from '../output/formats/text.js'
import type { Compressor } from '../output/part-files.js'

const OUTPUT_FORMATS: Record<string, () => OutputFormat> = {
  csv: toCsv,
  tsv: toTsvFile,
  ndjson: toNdjson,
  jsonl: toNdjson,
  parquet: toParquet,
  parq: toParquet,
  pq: toParquet,
}

/** The last extension that names a format, with at most one, such as `.gz` or `.tmp`, after it. */
const FORMAT_EXTENSION = /^.*\.(csv|tsv|ndjson|jsonl|parquet|parq|pq)(?:\.\w+)?$/is
/** Formats that Riffle cannot write. Any other extension, such as `.log` or a date, gets plain text. */
const UNSUPPORTED = new RegExp(
  `\\.(?:${[
    'json[5c]?|geojson|jsonlines|ldjson|xml|html?|ya?ml|toml|psv',
    'xls[xmb]?|ods|numbers|docx?|odt|rtf|pdf',
    'avro|orc|arrows?|feather|ipc|seq|sequencefile|rcfile|tfrecords?',
    'bson|cbor|msgpack|pb|protobuf|pickle|pkl|np[yz]|h5|hdf5?|rds|rdata|sav|dta|sas7bdat',
    'sqlite3?|db|duckdb|dbf|mdb|accdb',
    'zip|jar|7z|rar|tar|t[gx]z|tbz2?|tzst|lz|lzma|lzo|z',
  ].join('|')})$`,
  'i',
)

/** The codec that a path's extension names, if any. */
export function compressorFor(path: string, codecs: readonly Codec[]): Compressor | undefined {
  const codec = codecForExtension(path, codecs)
  if (!codec || codec.compress) return codec as Compressor | undefined
  throw new UsageError(`${printable(path)}: Riffle reads ${codec.name} but cannot write it. Try .gz or .zst.`)
}

/** The format that a path's extension names. The extension of a format that Riffle cannot write is refused. */
export function formatFor(path: string, codecs: readonly Codec[]): OutputFormat {
  const plainName = codecForExtension(path, codecs) ? path.replace(/\.\w+$/, '') : path
  const refused = UNSUPPORTED.exec(plainName)?.[0]
  if (refused) {
    throw new UsageError(
      `${printable(path)}: Riffle has no format for ${refused}. Try .ndjson, .csv, .tsv or .parquet, or pass a format.`,
    )
  }
  const kind = FORMAT_EXTENSION.exec(path)?.[1]
  return kind ? OUTPUT_FORMATS[kind.toLowerCase()]() : toPlainText()
}

/** TSV, except that a lone string is a line as it is, so that what `read` gave is written back unchanged. */
function toPlainText(): OutputFormat {
  return {
    name: 'tsv',
    open(out) {
      const [tsv, lines] = [toTsv().open(out), toLines().open(out)]
      return {
        ...tsv,
        writeLone: (value) => (typeof value === 'string' ? lines : tsv).write(value, undefined),
      }
    },
  }
}

/** Objects make a table with a header, as `tsv()` reads it. Anything else is written as in any text file. */
function toTsvFile(): OutputFormat {
  return {
    name: 'tsv',
    open(out) {
      const { write, writeLone } = toPlainText().open(out)
      const table = tsvTableWriter(out)
      let isTable: boolean | undefined
      function only<Args extends unknown[]>(ofTable: boolean, put?: (...args: Args) => void) {
        return (...args: Args) => {
          isTable ??= ofTable
          if (isTable !== ofTable)
            throw new RiffleError(
              'a .tsv file of objects has a header, so it can hold nothing else. To mix them, pass toTsv().',
            )
          put?.(...args)
        }
      }
      return {
        write: only(false, write),
        writeLone: only(false, writeLone),
        writeRow: only(true, (row: Record<string, unknown>) => table.writeRow(row)),
      }
    },
  }
}
