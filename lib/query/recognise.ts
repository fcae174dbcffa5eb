// Tells a format from a file's first lines. Where they could be two things, the user is asked.

import { UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { accessLogParser } from '../formats/access-log/access-log.js'
import { headerIndex } from '../formats/csv/header.js'
import { csvSettings } from '../formats/csv/options.js'
import { sampleFrom } from '../formats/csv/sample.js'
import { lines } from '../formats/lines.js'
import { logfmtParser } from '../formats/logfmt.js'
import { ndjsonParser } from '../formats/ndjson.js'
import { syslogParser } from '../formats/syslog.js'
import { OPENS_WITH_TIMESTAMP } from '../formats/time/opening.js'
import type { Preview } from './preview.js'

const LINES_JUDGED = 100
/** A pipe may be slow to give more. */
const LINES_AWAITED = 5
const LEVEL = /^\[?(?:trace|debug|info|notice|warn|warning|error|fatal|severe|critical)\b/i
const STACK_FRAME = /^(?:\s+at \S+\(|\s+\.\.\. \d+ |\s*(?:Caused by|Suppressed): )/
const TABLE_FILE = /\.([ct]sv)(?:\.\w+)?$/i

/** For each format with one record a line, a test that is true of such a line. It may throw for another. */
function lineTests(): Record<string, (line: string) => unknown> {
  const [json, access, syslog, logfmt] = [ndjsonParser(), accessLogParser(), syslogParser(), logfmtParser()]
  return {
    ndjson: (line) => /^\s*[{[]/.test(line) && json(line),
    combined: access,
    // An application's `TIME INFO Started: …` would pass for a message from the host INFO.
    syslog(line) {
      const record = syslog(line)
      return (
        record &&
        (record.facility !== null || (record.app !== '' && record.host !== '' && !LEVEL.test(record.host)))
      )
    },
    logfmt: (line) => /^\s*[\w.@/-]+=/.test(line) && logfmt(line),
  }
}

function shareOf(texts: readonly string[], test: (line: string) => unknown): number {
  const passes = (line: string) => {
    try {
      return test(line)
    } catch {
      return false
    }
  }
  return texts.filter(passes).length / texts.length
}

/** `csv` or `tsv` if the lines are a table with a header; with `lines` as well, if its header may be data. */
function tableIn(texts: readonly string[]): string[] {
  try {
    const sample = sampleFrom(Buffer.from(texts.join('\n')), true, csvSettings({}, ','))
    const { rows, width, agreeing, dialect } = sample
    const header = headerIndex(sample, [])
    if (width < 2 || agreeing < 0.75 * (rows.length - header) || rows[header].cells.length !== width)
      return []
    const name = dialect.separator === '\t' ? 'tsv' : 'csv'
    const isName = (cell: string) => cell.length <= 64 && !/^\s*[-+]?[\d.,]+\s*$/.test(cell)
    return rows.length > 1 && rows[header].cells.every(isName) ? [name] : [name, 'lines']
  } catch {
    return ['csv', 'lines']
  }
}

/** The formats that a file's first lines could be in. One, unless that is ambiguous; none, if they are blank. */
export function formatsFitting(fileName: string, first: readonly string[]): string[] {
  const texts = first.slice(0, LINES_JUDGED).filter((line) => line.trim() !== '')
  if (texts.length === 0) return []
  // Rotation can cut a log in the middle of a stack trace.
  if (STACK_FRAME.test(texts[0])) return ['multiline']
  const shares = Object.entries(lineTests()).map(([name, test]) => ({ name, share: shareOf(texts, test) }))
  const fitting = (least: number) => shares.filter(({ share }) => share >= least).map(({ name }) => name)
  // The other lines are then bad records, and the job will say so.
  if (fitting(0.5).length > 0) return fitting(0.5)
  // Indented JSON: the reader of NDJSON will say how to convert it.
  if (/^[[{]$|^\[\s*\{\s*(?:"|$)/.test(texts[0].trim())) return ['ndjson']
  const extension = TABLE_FILE.exec(fileName)?.[1].toLowerCase()
  if (extension) return [extension]

  const isTimed = (line: string) => OPENS_WITH_TIMESTAMP.test(line)
  const table = isTimed(texts[0]) ? [] : tableIn(first.slice(0, LINES_JUDGED))
  if (table.length > 0) return table
  return [...fitting(0.2), isTimed(texts[0]) || shareOf(texts, isTimed) >= 0.5 ? 'multiline' : 'lines']
}

/** The name of the format that the input is in, or undefined if it has no text. */
export async function recognise(preview: Preview): Promise<string | undefined> {
  let agreed: { name: string; file: string } | undefined
  for (const file of preview.sample) {
    const first = await preview.first(file, lines(), file.isStream ? LINES_AWAITED : LINES_JUDGED)
    const [name, ...rivals] = formatsFitting(file.name, first)
    if (rivals.length > 0) {
      const advice = name.endsWith('sv') ? ' If it is a table with no header, add --columns a,b,c.' : ''
      throw new UsageError(
        `The format of ${printable(file.name)} is ambiguous: it could be ${[name, ...rivals].join(' or ')}. Say which with --format.${advice}`,
      )
    }
    if (name === undefined) continue
    agreed ??= { name, file: file.name }
    if (name !== agreed.name) {
      throw new UsageError(
        `The format is ambiguous: ${printable(agreed.file)} looks like ${agreed.name}, but ${printable(file.name)} like ${name}. ` +
          'Query them apart, or give --format.',
      )
    }
  }
  return agreed?.name
}
