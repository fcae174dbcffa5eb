// The page's lists. Each is cut to a length that a person can read, and says what it has left out.

import { ACTIVITIES } from '../../base/metrics.js'
import { formatBytes, formatCount, plural, printable, sampleOf } from '../../base/text.js'
import type { FileAccount } from '../../input/split.js'
import type { JobStatus } from '../../task/status.js'
import { formatDuration, formatShare, totalOf } from '../figures.js'
import { placeOf } from '../summary.js'
import { type Content, card, html, type Markup, meter, nothing } from './html.js'

const FILES_OPEN = 12
const FILES_LISTED = 1000
const COUNTERS_LISTED = 300
const FAILURES_LISTED = 10

const leftOut = (count: number, noun: string) =>
  count > 0 && html`<p class="more">The JSON report has ${plural(count, `more ${noun}`)}.</p>`

/** How the workers' time divides between activities. */
export function activities({ timings }: JobStatus): Markup {
  const title = 'Where the time went'
  const totalMs = totalOf(ACTIVITIES, (activity) => timings[activity])
  if (totalMs === 0) return card('time', title, '', nothing('A task reports its times when it succeeds.'))
  const mostMs = Math.max(...Object.values(timings))
  const rows = ACTIVITIES.map((activity, index) => {
    const ms = timings[activity]
    const phase = index < ACTIVITIES.indexOf('merging') ? 'map' : 'reduce'
    return html`<tr><th class="word">${activity}</th><td class="wide">${meter(ms / mostMs, phase)}</td><td>${formatDuration(ms)}</td><td class="faint">${formatShare(ms / totalMs)}</td></tr>`
  })
  return card(
    'time',
    title,
    `${formatDuration(totalMs)} in all tasks`,
    html`<table class="bars">${rows}</table>`,
  )
}

/** The keys with the most values. */
export function heavyKeys({ heaviestKeys, counters, state }: JobStatus): Markup {
  const title = 'Heaviest keys'
  if (heaviestKeys.length === 0) {
    const why =
      state === 'succeeded'
        ? 'No key reached a reducer with more than one value.'
        : 'They are known once the reducers finish.'
    return card('keys', title, '', nothing(why))
  }
  const rows = heaviestKeys.map(
    ({ key, records }) =>
      html`<tr><th class="name" title="${key}">${key}</th><td class="bar">${meter(records / heaviestKeys[0].records, 'reduce')}</td><td>${formatCount(records)}</td><td class="faint">${formatShare(records / counters.REDUCE_INPUT_RECORDS)}</td></tr>`,
  )
  return card(
    'keys',
    title,
    `of ${plural(counters.REDUCE_INPUT_GROUPS, 'key')}`,
    html`<table class="bars">${rows}</table>`,
  )
}

function fileTable(files: readonly FileAccount[], mostBytes: number): Markup {
  const rows = files.map(({ file, codec, bytes, records, rejected, holeBytes, damage }) => {
    const notes = [damage, holeBytes > 0 && `Passed over ${plural(holeBytes, 'NUL byte')} at the start.`]
    return html`<tr><th><span class="path">${printable(file)}</span>${notes.map((note) => note && html`<small>${note}</small>`)}</th><td class="faint">${codec ?? 'plain'}</td><td class="bar">${meter(bytes / mostBytes, 'map')}</td><td>${formatBytes(bytes)}</td><td>${formatCount(records)}</td><td class="${rejected > 0 ? 'bad' : 'faint'}">${formatCount(rejected)}</td></tr>`
  })
  return html`<table class="files"><thead><tr><th>File</th><td>Codec</td><td class="bar"></td><td>Stored</td><td>Records</td><td>Skipped</td></tr></thead><tbody>${rows}</tbody></table>`
}

/** What was read from each file. Those that lost something come first. */
export function fileAccounts({ files }: JobStatus): Markup {
  if (files.length === 0) return card('files', 'Files', '', nothing('No file has been read.'))
  const lost = ({ damage, rejected }: FileAccount) => Number(damage !== undefined || rejected > 0)
  const listed = files.toSorted((a, b) => lost(b) - lost(a)).slice(0, FILES_LISTED)
  const mostBytes = Math.max(...listed.map(({ bytes }) => bytes))
  const folded = listed.slice(FILES_OPEN)
  return card('files', 'Files', plural(files.length, 'file'), [
    fileTable(listed.slice(0, FILES_OPEN), mostBytes),
    folded.length > 0 &&
      html`<details><summary>${plural(folded.length, 'more file')}</summary>${fileTable(folded, mostBytes)}</details>`,
    leftOut(files.length - listed.length, 'file'),
  ])
}

/** Every counter, with the job's own first. */
export function counterList({ counters }: JobStatus): Markup {
  const isStandard = (name: string) => Number(/^[A-Z]+(_[A-Z]+)+$/.test(name))
  const all = Object.entries(counters).sort(([a], [b]) => isStandard(a) - isStandard(b))
  const items = all.slice(0, COUNTERS_LISTED).map(([name, count]) => {
    const shown = Number.isInteger(count) ? formatCount(count) : count
    return html`<div class="${count === 0 && 'faint'}"><dt>${name}</dt><dd>${shown}</dd></div>`
  })
  return card('counters', 'Counters', '', [
    html`<dl>${items}</dl>`,
    leftOut(all.length - items.length, 'counter'),
  ])
}

/** The job's error, failed attempts, damaged files and first skipped records. Hidden if there are none. */
export function errors({ state, error, attempts, rejections, counters, files }: JobStatus): Markup {
  const entry = (heading: Content, text: string) => html`<h3>${heading}</h3><pre>${text}</pre>`
  const failed = attempts.filter((attempt) => attempt.state === 'failed')
  const retried = failed.filter((attempt) => !attempt.error || !error?.includes(attempt.error))
  const damaged = files.filter(({ damage }) => damage)
  const entries = [
    ...(state === 'failed' ? [entry('The job failed', error ?? '')] : []),
    ...retried
      .slice(0, FAILURES_LISTED)
      .map(({ id, input, error = '' }) =>
        entry(html`An attempt failed on ${input} <span>${id}</span>`, error),
      ),
    ...damaged
      .slice(0, FAILURES_LISTED)
      .map(({ records, damage = '' }) =>
        entry(`Salvaged ${plural(records, 'record')}, and lost the rest of a file`, damage),
      ),
    ...rejections.map((one) =>
      entry(html`Skipped ${placeOf(one)} <span>${one.reason}</span>`, sampleOf(one.text)),
    ),
  ]
  if (entries.length === 0) return html`<section id="errors" hidden></section>`
  const tally = [
    failed.length > 0 && plural(failed.length, 'failed attempt'),
    damaged.length > 0 && plural(damaged.length, 'damaged file'),
    counters.MAP_SKIPPED_RECORDS > 0 && plural(counters.MAP_SKIPPED_RECORDS, 'skipped record'),
  ]
  const more = leftOut(retried.length - FAILURES_LISTED, 'failed attempt')
  return card('errors', 'Errors', tally.filter(Boolean).join(', '), [entries, more])
}
