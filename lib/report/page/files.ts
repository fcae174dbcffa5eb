// The card of files. A figure that no task has reported is left blank, never shown as 0.

import { formatBytes, formatCount, plural, printable } from '../../base/text.js'
import type { FileStatus, JobStatus } from '../../task/status.js'
import { unfinishedNote } from '../summary.js'
import { card, html, leftOut, type Markup, meter, nothing } from './html.js'

const FILES_OPEN = 12
const FILES_LISTED = 1000

function unreadNote({ file, unread }: FileStatus, { state, settings, failedFile }: JobStatus) {
  if (!unread || file === failedFile) return undefined
  if (state === 'running') return 'not finished'
  // With --state or on YARN, files are counted only after all have been mapped.
  if (settings.state || settings.runner !== 'local') return 'not counted'
  return unread === 'all' ? 'not read' : 'partly read'
}

const storedBytesOf = ({ unread, size, bytes }: FileStatus) => (unread ? size : bytes)

function rowOf(one: FileStatus, mostBytes: number, status: JobStatus): Markup {
  const { file, codec, records, rejected, holeBytes, unfinishedBytes, damage, unread } = one
  const losses = [
    file === status.failedFile && 'The job failed on this file.',
    damage,
    unfinishedBytes !== undefined && unfinishedNote(unfinishedBytes),
    holeBytes > 0 && `Passed over ${plural(holeBytes, 'NUL byte')} at the start.`,
  ]
  const note = unreadNote(one, status)
  const stored = storedBytesOf(one)
  const count = (amount: number) => unread !== 'all' && formatCount(amount)
  return html`<tr><th><span class="path">${printable(file)}</span>${losses.map((loss) => loss && html`<small>${loss}</small>`)}${note && html`<small class="faint">${note}</small>`}</th><td class="faint">${codec ?? (!unread && 'plain')}</td><td class="bar">${meter((stored ?? 0) / mostBytes, 'map')}</td><td>${stored !== undefined && formatBytes(stored)}</td><td>${count(records)}</td><td class="${rejected > 0 ? 'bad' : 'faint'}">${count(rejected)}</td></tr>`
}

/** What was read from each file. Failed and damaged files come first, then those with most skipped records. */
export function fileList(status: JobStatus): Markup {
  const { files, failedFile } = status
  if (files.length === 0) return card('files', 'Files', '', nothing('No file has been read.'))
  const severity = ({ file, damage, unfinishedBytes }: FileStatus) =>
    file === failedFile ? 2 : Number((damage ?? unfinishedBytes) !== undefined)
  const listed = files
    .toSorted((a, b) => severity(b) - severity(a) || b.rejected - a.rejected)
    .slice(0, FILES_LISTED)
  const mostBytes = Math.max(...listed.map((file) => storedBytesOf(file) ?? 0))
  const table = (some: readonly FileStatus[]) =>
    html`<table class="files"><thead><tr><th>File</th><td>Codec</td><td class="bar"></td><td>Stored</td><td>Records</td><td>Skipped</td></tr></thead><tbody>${some.map((file) => rowOf(file, mostBytes, status))}</tbody></table>`
  const collapsed = listed.slice(FILES_OPEN)
  return card('files', 'Files', plural(files.length, 'file'), [
    table(listed.slice(0, FILES_OPEN)),
    collapsed.length > 0 &&
      html`<details><summary>${plural(collapsed.length, 'more file')}</summary>${table(collapsed)}</details>`,
    leftOut(files.length - listed.length, 'file'),
  ])
}
