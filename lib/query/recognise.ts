// Recognises the format of a query's input from the start of a few files. If two formats fit, it throws.

import { UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { headerOf } from '../formats/app-log/header.js'
import { chunks } from '../formats/chunks.js'
import type { FileHead } from '../formats/descriptor.js'
import {
  fileHead,
  formatsFitting,
  formatsForMagic,
  formatsOfStored,
  type RegisteredFormat,
} from '../formats/registry.js'
import { fetchingAhead } from '../input/fetched-objects.js'
import type { InputFile } from '../input/split.js'
import { firstLinesOf } from './head.js'
import type { Preview } from './preview.js'

/** The formats that fit a file best. A binary file has no `head`. */
interface Verdict {
  readonly candidates: readonly RegisteredFormat[]
  readonly head?: FileHead
}

async function verdictOn(file: InputFile, preview: Preview): Promise<Verdict> {
  const byMagic = await formatsOfStored(file)
  if (byMagic.length > 0) return { candidates: byMagic }
  const earlierError = preview.error
  const lines = await firstLinesOf(file, preview)
  // A binary format in a pipe, or under a codec, shows itself by being refused as text.
  const [start] = preview.error === earlierError ? [] : await preview.first(file, chunks, 1)
  const binary = start ? formatsForMagic(start) : []
  if (binary.length > 0) {
    preview.error = earlierError
    return { candidates: binary }
  }
  const verdict = verdictOnLines(file, lines)
  if (isSettled(verdict) || !(await preview.mayEndInHalfLine(file))) return verdict
  // Half a line may be all that hides the format. If it is all of a file, the other files decide.
  const without = verdictOnLines(file, lines.slice(0, -1))
  const hasOthers = preview.sampledFiles.some((other) => other.size > file.size)
  return isSettled(without) || (lines.length === 1 && hasOthers) ? without : verdict
}

function verdictOnLines({ name }: InputFile, lines: readonly string[]): Verdict {
  return { candidates: formatsFitting(name, lines), head: fileHead(name, lines) }
}

/** Any text fits `lines`. */
const isSettled = ({ candidates }: Verdict) => candidates.length === 1 && candidates[0].name !== 'lines'

/** The formats whose lines have their level where `app` looks for one, or have none. */
const PLAIN_LOGS = ['app', 'syslog', 'combined', 'ndjson', 'logfmt']

/** Whether a question about levels needs `app`: the logs differ in format, or theirs has no such field. */
function needsAppForLevels(judged: readonly Judged[]): boolean {
  const names = new Set(judged.map(({ format }) => format.name).filter((name) => name !== 'lines'))
  // A banner or a stack trace may be most of what was seen.
  if (names.size === 0) return judged.some(({ head }) => head?.lines.some((line) => headerOf(line)?.level))
  return (names.size > 1 || names.has('syslog')) && [...names].every((name) => PLAIN_LOGS.includes(name))
}

/** The name of the format that the input is in, or undefined if it has no text. */
export async function recognise(preview: Preview, isAboutLevels = () => false): Promise<string | undefined> {
  const judged: Judged[] = []
  for (const file of fetchingAhead(preview.sampledFiles, (one) => one)) {
    const { candidates, head } = await verdictOn(file, preview)
    const names = candidates.map(({ name }) => name)
    if (names.length > 1) {
      const mayBeTable = candidates.some(({ shape }) => shape === 'table')
      const advice = mayBeTable
        ? ' If it is a table with no header, add --columns a,b,c; if it has one, --header.'
        : ''
      throw new UsageError(
        `The format of ${printable(file.name)} is ambiguous: it could be ${names.join(' or ')}. Say which with --format.${advice}`,
      )
    }
    if (candidates.length > 0) judged.push({ file: file.name, format: candidates[0], head })
  }
  if (needsAppForLevels(judged) && isAboutLevels()) return 'app'
  return judged.length > 0 ? agreedFormat(judged).name : undefined
}

interface Judged {
  readonly file: string
  readonly format: RegisteredFormat
  readonly head?: FileHead
}

/** The one of the files' formats that reads them all. Of two that do, it is the one that refines the other. */
function agreedFormat(judged: readonly Judged[]): RegisteredFormat {
  const reads = (reader: RegisteredFormat, { format, head }: Judged) =>
    reader === format || (head && reader.alsoReads?.(head, format.name))
  const able = [...new Set(judged.map(({ format }) => format))].filter((format) =>
    judged.every((one) => reads(format, one)),
  )
  const agreed = able.find(({ name }) => !able.some(({ refines }) => refines?.includes(name)))
  if (agreed) return agreed
  const [first] = judged
  const other = judged.find((one) => !reads(first.format, one)) as Judged
  throw new UsageError(
    `The format is ambiguous: ${printable(first.file)} looks like ${first.format.name}, but ${printable(other.file)} like ${other.format.name}. ` +
      "Query them separately, with a pattern such as 'logs/*.log*', or give --format.",
  )
}
