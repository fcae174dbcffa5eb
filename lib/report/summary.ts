// A finished job in words.

import { sep } from 'node:path'
import { ABSENT_MARKS } from '../base/metrics.js'
import { formatBytes, formatCount, plural, printable } from '../base/text.js'
import type { Rejection } from '../input/split-reader.js'
import type { JobStatus } from '../task/status.js'
import { whyNotKept } from '../watch/hazards.js'
import { formatElapsed, lifetimeOf, totalOf } from './figures.js'

const FILES_SHOWN = 20

/** A path relative to the working folder, if it is inside it. */
export function shortPath(path: string): string {
  const here = process.cwd() + sep
  return printable(path.startsWith(here) ? path.slice(here.length) : path)
}

/** One line about a job that succeeded. */
export function summaryOf(status: JobStatus): string {
  const { files, counters, outputRecords, settings } = status
  const records = totalOf(files, (file) => file.records)
  const bytes = totalOf(files, (file) => file.bytes)
  const reused = counters.REUSED_INPUT_RECORDS ?? 0
  const shares = settings.state
    ? `, ${formatCount(records - reused)} mapped and ${formatCount(reused)} reused,`
    : ''
  const lines = counters.CONTINUED_LINES ? ` on ${plural(records + counters.CONTINUED_LINES, 'line')}` : ''
  const read = `${plural(records, 'record')}${lines}${shares} from ${plural(files.length, 'file')} (${formatBytes(bytes)})`
  const wrote = formatCount(outputRecords) + (settings.output ? ` to ${shortPath(settings.output)}` : '')
  return `Read ${read}, wrote ${wrote}, in ${formatElapsed(lifetimeOf(status).ms)}.${whyNotKept(counters)}`
}

/** Where a record was: `file:line`, or else the file and a byte offset. */
export function placeOf({ file, line, offset }: Rejection): string {
  return printable(file) + (line !== undefined ? `:${line}` : offset !== undefined ? `, byte ${offset}` : '')
}

/** Where to find every skipped record. The list is complete only once the job has succeeded. */
export function whereRejectsAre({ settings: { rejects }, state }: JobStatus): string {
  if (!rejects) return 'To list them all, use --rejects FILE'
  return `All are listed in ${shortPath(rejects)}${state === 'succeeded' ? '' : ' if the job succeeds'}`
}

/** Says that the live page ends with its job, and how to keep it. */
export function livePageNote({ settings: { report } }: JobStatus): string {
  const kept =
    report === undefined || /\.json$/i.test(report)
      ? 'To keep it, use --report FILE.html'
      : `--report keeps it in ${shortPath(report)}`
  return `The page ends with the job. ${kept}.`
}

/** What a query left out because it was absent. */
function absencesOf({ counters }: JobStatus): string[] {
  const marks = Object.entries(counters).flatMap(([name, count]) =>
    name.startsWith(ABSENT_MARKS)
      ? `${formatCount(count)} in ${printable(name.slice(ABSENT_MARKS.length))}`
      : [],
  )
  const {
    RECORDS_WITH_NO_TIME: timeless,
    UNMATCHED_RECORDS: unmatched,
    ORDERED_WITH_NO_TIME: unordered,
    SKIPPED_ROW_GROUPS: unread,
  } = counters
  return [
    ...(unread > 0
      ? [
          `Skipped ${formatCount(unread)} of ${plural(counters.ROW_GROUPS, 'row group')} unread, by their statistics.`,
        ]
      : []),
    ...(marks.length > 0 ? [`Took values such as "-" and "N/A" as absent: ${marks.sort().join(', ')}.`] : []),
    ...(timeless > 0
      ? [`Left out ${plural(timeless, 'record')} with no time. --time says where to find it.`]
      : []),
    ...(unmatched > 0 ? [`Left out ${plural(unmatched, 'record')} that --regex does not match.`] : []),
    ...(unordered > 0 && counters.ORDERED_WITH_TIME > 0
      ? [
          `first() and last() met ${plural(unordered, 'record')} with no time, and preferred those that have one.`,
        ]
      : []),
  ]
}

/** What was left out of a file that is being written. */
export const unfinishedNote = (bytes: number) =>
  `Left out an unfinished last record of ${plural(bytes, 'byte')}, as the file has just changed.`

function unfinishedIn({ files }: JobStatus): string[] {
  const lines = files.flatMap(({ file, unfinishedBytes }) =>
    unfinishedBytes ? `${printable(file)}: ${unfinishedNote(unfinishedBytes)}` : [],
  )
  const more = lines.splice(FILES_SHOWN).length
  return more > 0 ? [...lines, `Likewise in ${plural(more, 'more file')}; --report lists them.`] : lines
}

/** Lines about absent values, half lines, skipped records and salvaged files. These are shown even with `--quiet`. */
export function lossesOf(status: JobStatus): string[] {
  const { counters, rejections, files } = status
  const lines = [...absencesOf(status), ...unfinishedIn(status)]
  const skipped = counters.MAP_SKIPPED_RECORDS
  if (skipped > 0) {
    lines.push(`Skipped ${plural(skipped, 'bad record')}. ${whereRejectsAre(status)}.`)
    for (const rejection of rejections) lines.push(`  ${placeOf(rejection)}: ${printable(rejection.reason)}`)
  }
  const damaged = files.filter((file) => file.damage)
  for (const { damage, records } of damaged.slice(0, FILES_SHOWN)) {
    lines.push(`${damage} Salvaged ${plural(records, 'record')}; the rest of the file is lost.`)
  }
  if (damaged.length > FILES_SHOWN) {
    lines.push(`Salvaged ${plural(damaged.length - FILES_SHOWN, 'more file')}; --report lists them.`)
  }
  return lines
}
