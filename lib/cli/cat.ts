// `riffle cat` has no records and nothing to shuffle, so it reads in this process and starts no job.

import { createReadStream } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import type { Command } from 'commander'
import { isParquet } from '../../codecs/binary-data.js'
import type { ByteStream } from '../../codecs/codec.js'
import { codeOf, RiffleError } from '../base/errors.js'
import { chunks } from '../formats/chunks.js'
import { fetchingAhead } from '../input/fetched-objects.js'
import type { InputFormat, SplitSource } from '../input/format.js'
import { isHidden } from '../input/hidden-names.js'
import { type ArchiveOptions, listInputs, STDIN_PATH } from '../input/listing.js'
import { type InputFile, wholeFile } from '../input/split.js'
import { SplitReader, type SplitReadOptions, skipUpTo } from '../input/split-reader.js'
import { compressorNamed, streamFailure } from '../output/part-files.js'

const EXAMPLES = `Examples:
  riffle cat 'logs/access.log*' | grep -c ' 404 '
  riffle cat out/ | head
  riffle cat events.parquet | head
  riffle cat cut-short.gz --salvage --compress zst > rescued.zst
`

/** A Parquet file is printed as NDJSON. One that is piped or compressed cannot be, and is passed on as it is. */
function bytesOrRows(file: InputFile, isPlain: () => boolean): InputFormat<Buffer> {
  async function* read(source: SplitSource) {
    let isFirst = true
    let hasRows = false
    for await (const batch of chunks.read(source)) {
      hasRows = isFirst && !file.isStream && isPlain() && isParquet(batch.records[0])
      if (hasRows) break
      isFirst = false
      yield batch
    }
    if (hasRows) yield* (await import('../formats/parquet/reader.js')).readJsonLines(source)
  }
  return { ...chunks, read }
}

async function* plainBytesOf(files: readonly InputFile[], salvage: boolean): ByteStream {
  const options: SplitReadOptions = {
    salvage,
    encoding: 'utf-8',
    codecs: [],
    maxRecordBytes: Infinity,
    badRecords: skipUpTo(0),
    openStream: ({ path }) => (path === STDIN_PATH ? process.stdin : createReadStream(path)),
  }
  for (const file of fetchingAhead(files, (one) => one)) {
    const format = bytesOrRows(file, () => reader.account.codec === null)
    const reader: SplitReader<Buffer> = new SplitReader(wholeFile(file), format, options)
    for await (const { records } of reader.batches()) yield records[0]
    const { damage } = reader.account
    if (damage) process.stderr.write(`${damage} The rest of the file is lost.\n`)
  }
}

async function cat(input: string[], options: ArchiveOptions & { compress?: string }) {
  const { salvage = false, compress } = options
  const codec = compress === undefined ? undefined : compressorNamed(compress, [])
  const { files } = await listInputs(input.length > 0 ? input : [STDIN_PATH], [], isHidden, options)
  const plain = plainBytesOf(files, salvage)
  await pipeline(codec ? codec.compress(plain) : plain, process.stdout, { end: false }).catch((error) => {
    throw error instanceof RiffleError || !codeOf(error) ? error : streamFailure(error)
  })
}

export function define(command: Command): void {
  command
    .argument('[input...]', 'files, folders, globs, or - for standard input (the default)')
    .option('--salvage', 'keep the bytes before the damage in a cut or corrupt file, and go on')
    .option('--whole-archives', 'print a tar or zip itself, and not its members')
    .option('--compress <codec>', 'compress the output: gz, zst, lz4, …')
    .option('-q, --quiet', 'print only results, errors and what was lost, as cat always does')
    .addHelpText('before', EXAMPLES)
    .action(cat)
}
