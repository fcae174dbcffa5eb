// Each worker's attempts, and the job's memory, along one axis of time.
// Attempts too narrow to see are drawn together, so the page stays small however many there are.

import { formatBytes, plural, printable } from '../../base/text.js'
import type { AttemptStatus, JobStatus } from '../../task/status.js'
import { durationOf, formatDuration, type Lifetime, totalDurationOf } from '../figures.js'
import { card, html, type Markup, nothing, percent } from './html.js'

/** About four pixels. */
const NARROWEST_SHARE = 1 / 250
const LABELLED_LANES = 16
const LONGEST_LISTED = 10
const MAX_TICKS = 8
/** On a phone, the label of a later tick would stick out of the page. */
const LAST_TICK_SHARE = 0.85
const TICK_STEPS_MS = [
  ...[10, 20, 50, 100, 200, 500],
  ...[1000, 60_000].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
]
const HOUR_MS = 3_600_000
const NOUNS = {
  map: 'map task',
  reduce: 'reduce task',
  rerun: 'repeated task',
  failed: 'failed attempt',
  killed: 'killed attempt',
}

/** Neighbouring attempts of one kind. */
interface Mark {
  readonly kind: string
  readonly first: AttemptStatus
  count: number
  end: number
}

function kindOf({ state, phase, isRerun }: AttemptStatus): string {
  if (state === 'failed' || state === 'killed') return state
  return (isRerun ? 'rerun' : phase) + (state === 'running' ? ' running' : '')
}

/** A task may read many files, so a failed attempt is named by the file that it failed on. */
export function labelOf({ input, failedFile }: AttemptStatus): string {
  return failedFile === undefined ? input : printable(failedFile)
}

function marksOf(attempts: readonly AttemptStatus[], life: Lifetime): Mark[] {
  const narrowestMs = NARROWEST_SHARE * life.ms
  const marks: Mark[] = []
  const latest = new Map<string, Mark>()
  for (const attempt of attempts.toSorted((a, b) => a.startedAt - b.startedAt)) {
    const kind = kindOf(attempt)
    const end = attempt.finishedAt ?? life.end
    const open = latest.get(kind)
    if (open && end - open.first.startedAt < 2 * narrowestMs) {
      open.count++
      open.end = Math.max(open.end, end)
    } else {
      const mark = { kind, first: attempt, count: 1, end }
      latest.set(kind, mark)
      marks.push(mark)
    }
  }
  return marks
}

function drawMark({ kind, first, count, end }: Mark, life: Lifetime): Markup {
  const ms = end - first.startedAt
  const tooltip =
    count > 1
      ? [
          `${plural(count, `${first.phase} attempt`)}, ${first.state}, in ${formatDuration(ms)}`,
          `From ${labelOf(first)}`,
        ]
      : [labelOf(first), `${first.state}, ${formatDuration(ms)}`, first.status, first.id]
  const place = `left:${percent((first.startedAt - life.start) / life.ms)};width:${percent(ms / life.ms)}`
  const label = count === 1 && ms > life.ms / 16 && labelOf(first)
  return html`<i class="${kind}${count > 1 && ' many'}" style="${place}" title="${tooltip.filter(Boolean).join('\n')}" data-attempts="${count}">${label}</i>`
}

function lanesOf({ attempts, settings }: JobStatus, life: Lifetime): Markup {
  const isLocal = settings.runner === 'local'
  const lanes: AttemptStatus[][] = Array.from({ length: isLocal ? settings.workers : 0 }, () => [])
  for (const attempt of attempts) {
    while (lanes.length <= attempt.worker) lanes.push([])
    lanes[attempt.worker].push(attempt)
  }
  const every = Math.ceil(lanes.length / LABELLED_LANES)
  const rows = lanes.map(
    (lane, index) =>
      html`<div class="lane"><b>${index % every === 0 && `${isLocal ? 'Worker' : 'Host'} ${index + 1}`}</b><div>${marksOf(lane, life).map((mark) => drawMark(mark, life))}</div></div>`,
  )
  const heightPx = Math.max(4, Math.min(28, Math.floor(280 / lanes.length)))
  return html`<div class="${heightPx < 18 ? 'lanes thin' : 'lanes'}" style="--lane:${heightPx}px">${rows}</div>`
}

function ticksOf({ ms }: Lifetime): Markup[] {
  const step =
    TICK_STEPS_MS.find((each) => ms / each <= MAX_TICKS) ?? Math.ceil(ms / MAX_TICKS / HOUR_MS) * HOUR_MS
  return Array.from({ length: Math.ceil((LAST_TICK_SHARE * ms) / step) }, (_, index) => {
    const label = index === 0 ? '0' : formatDuration(index * step).replace(/\.0\b| 0 \w+$/, '')
    return html`<span style="left:${percent((index * step) / ms)}">${label}</span>`
  })
}

function memoryOf({ memory: { samples, limitBytes, peakBytes } }: JobStatus, life: Lifetime): Markup {
  const topBytes = Math.max(limitBytes, peakBytes)
  const x = (at: number) => ((1000 * (at - life.start)) / life.ms).toFixed(1)
  const line = samples
    .map(({ at, bytes }) => `${x(at)},${(100 - (100 * bytes) / topBytes).toFixed(1)}`)
    .join(' ')
  const area = `${x(samples[0].at)},100 ${line} ${x(samples[samples.length - 1].at)},100`
  const words = `Peak ${formatBytes(peakBytes)}, limit ${formatBytes(limitBytes)}`
  return html`<div class="lane memory"><b>Memory</b><div>
<svg viewBox="0 0 1000 100" preserveAspectRatio="none" role="img" aria-label="${words}"><polygon points="${area}"/><polyline points="${line}"/></svg>
<span class="limit" style="top:${percent(1 - limitBytes / topBytes)}">limit ${formatBytes(limitBytes)}</span></div></div>`
}

function legendOf(attempts: readonly AttemptStatus[], life: Lifetime): Markup[] {
  return Object.entries(NOUNS).flatMap(([kind, noun]) => {
    const some = attempts.filter((attempt) => kindOf(attempt).startsWith(kind))
    if (some.length === 0) return []
    const meanMs = totalDurationOf(some, life) / some.length
    return html`<span class="key" title="${formatDuration(meanMs)} on average"><i class="${kind}"></i>${plural(some.length, noun)}</span>`
  })
}

/** A list as well as bars, because their labels are cut short and a touch screen shows no tooltips. */
function longestOf({ attempts, progress }: JobStatus, life: Lifetime): Markup {
  const hasFailed = ({ state }: AttemptStatus) => Number(state === 'failed')
  const rows = attempts
    .toSorted((a, b) => hasFailed(b) - hasFailed(a) || durationOf(b, life) - durationOf(a, life))
    .slice(0, LONGEST_LISTED)
    .map((attempt) => {
      const { phase, step, state, isRerun, status } = attempt
      const facts = [progress.steps > 1 && `step ${step}`, phase, isRerun && 'repeated', state, status]
      return html`<tr><th><span class="path">${labelOf(attempt)}</span><small class="faint">${facts.filter(Boolean).join(', ')}</small></th><td>${formatDuration(durationOf(attempt, life))}</td></tr>`
    })
  return html`<details><summary>The longest attempts</summary><table class="files"><tbody>${rows}</tbody></table></details>`
}

export function timeline(status: JobStatus, life: Lifetime): Markup {
  const { attempts, memory, settings } = status
  if (attempts.length === 0) return card('timeline', 'Timeline', '', nothing('No task has started.'))
  // On a cluster, the only memory sampled is the submitter's.
  const hasMemory = settings.runner === 'local' && memory.samples.length > 0
  const chart = html`<div class="chart"><div class="ticks">${ticksOf(life)}</div>${lanesOf(status, life)}${hasMemory && memoryOf(status, life)}</div>`
  return card('timeline', 'Timeline', legendOf(attempts, life), [chart, longestOf(status, life)])
}
