// The cards of activities, counters and errors. A long list is cut, and says how much it has left out.

import { ACTIVITIES } from '../../base/metrics.js'
import { formatCount, plural, sampleOf } from '../../base/text.js'
import type { JobStatus } from '../../task/status.js'
import { formatDuration, formatShare, totalOf } from '../figures.js'
import { placeOf, whereRejectsAre } from '../summary.js'
import { type Content, card, html, leftOut, type Markup, meter, nothing } from './html.js'
import { labelOf } from './timeline.js'

const COUNTERS_LISTED = 300
const FAILURES_LISTED = 10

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
  const total = `${formatDuration(totalMs)} in all tasks`
  return card('time', title, total, html`<table class="bars">${rows}</table>`)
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
export function errors(status: JobStatus): Markup {
  const { state, error, attempts, rejections, counters, files } = status
  const entry = (heading: Content, text?: string) => html`<h3>${heading}</h3><pre>${text}</pre>`
  const failed = attempts.filter((attempt) => attempt.state === 'failed')
  const retried = failed.filter((attempt) => !attempt.error || !error?.includes(attempt.error))
  const damaged = files.filter(({ damage }) => damage)
  const entries = [
    ...(state === 'failed' ? [entry('The job failed', error)] : []),
    ...retried
      .slice(0, FAILURES_LISTED)
      .map((one) => entry(html`An attempt failed on ${labelOf(one)} <span>${one.id}</span>`, one.error)),
    ...damaged
      .slice(0, FAILURES_LISTED)
      .map(({ records, damage }) =>
        entry(`Salvaged ${plural(records, 'record')}, and lost the rest of a file`, damage),
      ),
    ...rejections.map((one) =>
      entry(html`Skipped ${placeOf(one)} <span>${one.reason}</span>`, sampleOf(one.text)),
    ),
  ]
  const skipped = counters.MAP_SKIPPED_RECORDS
  const unlisted = skipped - rejections.length
  if (entries.length === 0 && unlisted === 0) return html`<section id="errors" hidden></section>`
  const tally = [
    failed.length > 0 && plural(failed.length, 'failed attempt'),
    damaged.length > 0 && plural(damaged.length, 'damaged file'),
    skipped > 0 && plural(skipped, 'skipped record'),
  ]
  const more = [
    unlisted > 0 &&
      html`<p class="more">${plural(unlisted, rejections.length > 0 ? 'more skipped record' : 'skipped record')}. ${whereRejectsAre(status)}.</p>`,
    leftOut(retried.length - FAILURES_LISTED, 'failed attempt'),
    leftOut(damaged.length - FAILURES_LISTED, 'damaged file'),
  ]
  return card('errors', 'Errors', tally.filter(Boolean).join(', '), [entries, more])
}
