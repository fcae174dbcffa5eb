// A job's page: one document that fetches nothing. A saved page has no script; a live one has a few lines,
// which swap in the sections that the server draws with this same code.

import { createHash } from 'node:crypto'
import { formatBytes, formatCount, plural, printable } from '../../base/text.js'
import type { InputFields, JobStatus } from '../../task/status.js'
import { diagnose } from '../diagnosis.js'
import {
  formatDuration,
  formatProgress,
  type Lifetime,
  lifetimeOf,
  recordsRead,
  totalOf,
} from '../figures.js'
import { shortPath } from '../summary.js'
import { fileList } from './files.js'
import { type Content, html, Markup, meter } from './html.js'
import { heavyKeys } from './keys.js'
import { activities, counterList, errors } from './lists.js'
import { STYLE } from './style.js'
import { timeline } from './timeline.js'

/** An unchanged section is left alone, to keep its selection. A changed one keeps its `<details>` open. */
const LIVE_SCRIPT = `
const events = new EventSource('events')
const drawn = new Map()
events.onmessage = ({ data }) => {
  const { title, sections, isFinal } = JSON.parse(data)
  document.title = title
  document.body.classList.remove('cut-off')
  sections.forEach((markup, index) => {
    if (drawn.get(index) === markup) return
    drawn.set(index, markup)
    const section = () => document.querySelector('main').children[index]
    const wasOpen = section().querySelector('details[open]')
    section().outerHTML = markup
    if (wasOpen) section().querySelector('details').open = true
  })
  if (isFinal) events.close()
}
events.onerror = () => document.body.classList.add('cut-off')
`

const INPUTS_NAMED = 5

const SAVED_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
const LIVE_POLICY = `${SAVED_POLICY}; connect-src 'self'; script-src 'sha256-${createHash('sha256').update(LIVE_SCRIPT).digest('base64')}'`

const LOGO = html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 20" aria-hidden="true"><path d="M2 3h10M2 12.3h10" stroke="#3d74d8" stroke-width="3" stroke-linecap="round"/><path d="M8 7.7h10M8 17h10" stroke="#e39a2d" stroke-width="3" stroke-linecap="round"/></svg>`

/** Wraps command-line options in `<code>`. */
const withFlags = (text: string) =>
  text.split(/((?<= )--[a-z][a-z-]*)/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part))

function fieldsLine({ input, fields, whyWhole }: InputFields): Markup {
  const built = fields ? fields.map((path) => path.join('.')).join(', ') || 'none' : 'all'
  return html`<br>Fields built${input !== undefined && ` for ${input}`}: <b>${built}</b>${whyWhole && `, because ${whyWhole}`}`
}

/** Where the records come from, and where they go. */
function routeOf({ settings: { input, output }, query, inputFields }: JobStatus): Markup {
  const inputs = Object.values(input).flat()
  const named = inputs
    .slice(0, INPUTS_NAMED)
    .map((path) => (path === '-' ? 'standard input' : shortPath(path)))
  const others = inputs.length > INPUTS_NAMED && ` and ${plural(inputs.length - INPUTS_NAMED, 'more input')}`
  const to = output ? shortPath(output) : query ? 'standard output' : 'a stream'
  return html`<p id="route">Input: <b>${named.join(', ')}</b>${others}${inputFields.map(fieldsLine)}<br>Output: <b>${to}</b></p>`
}

function heading(status: JobStatus, life: Lifetime): Markup {
  const { name, query, id, state, user, host, settings } = status
  const { finding, advice } = diagnose(status)
  const started = `${new Date(life.start).toISOString().slice(0, 19).replace('T', ' ')} UTC`
  const where = settings.runner === 'local' ? plural(settings.workers, 'worker') : settings.runner
  return html`<section id="heading">
<div class="masthead"><span class="brand">${LOGO}Riffle</span><p>${[id, `${user}@${host}`, where, started].map((fact) => html`<span>${fact}</span>`)}</p></div>
<div class="title">${query ? html`<h1 class="command">${query}</h1>` : html`<h1>${name}</h1>`}<span id="state" class="state-${state}">${state}</span><span class="offline">The job is not responding</span></div>
${routeOf(status)}
<p id="diagnosis"><strong>${finding}</strong> ${withFlags(advice)}</p></section>`
}

function progressBars({ state, progress }: JobStatus): Markup {
  if (state === 'succeeded') return html`<section id="progress" hidden></section>`
  const step = progress.steps > 1 && `, step ${progress.step} of ${progress.steps}`
  const bars = (['map', 'reduce'] as const).map(
    (phase) =>
      html`<div role="progressbar" aria-label="${phase}" aria-valuenow="${Math.floor(100 * progress[phase])}"><span class="word">${phase}${step}</span><b>${formatProgress(progress[phase])}</b>${meter(progress[phase], phase)}</div>`,
  )
  return html`<section id="progress">${bars}</section>`
}

function headlineFigures(status: JobStatus, life: Lifetime): Markup {
  const { state, files, counters, outputRecords, memory, settings } = status
  const figure = (label: string, value: string, note: Content) =>
    html`<div><span>${label}</span><b>${value}</b><small>${note}</small></div>`
  const records = recordsRead(status)
  const whole = files.filter(({ unread }) => !unread).length
  const soFar = state === 'succeeded' ? '' : ' by finished tasks'
  const bytes = totalOf(files, (file) => file.bytes)
  const limit = formatBytes(memory.limitBytes)
  const rate = `${formatCount(Math.round((1000 * records) / life.ms))} records a second`
  const emitted = `${plural(counters.MAP_OUTPUT_RECORDS, 'pair')} emitted${soFar}`
  const read =
    whole < files.length
      ? `${formatCount(whole)} of ${plural(files.length, 'file')} finished`
      : `${formatBytes(bytes)} in ${plural(files.length, 'file')}`
  const hasStopped = state === 'failed' || state === 'killed'
  const written = hasStopped ? 'none committed' : `${formatBytes(counters.BYTES_WRITTEN)} of files${soFar}`
  return html`<section id="figures" class="card">${[
    figure('Time', formatDuration(life.ms), rate),
    figure('Records read', formatCount(records), read),
    figure('Shuffled', formatBytes(counters.REDUCE_SHUFFLE_BYTES), emitted),
    figure('Records written', formatCount(outputRecords), settings.output ? written : `to a stream${soFar}`),
    settings.runner === 'local'
      ? figure('Peak memory', formatBytes(memory.peakBytes), `of ${limit} allowed`)
      : figure('Memory', limit, 'for each task'),
  ]}</section>`
}

const SECTIONS = [
  heading,
  progressBars,
  headlineFigures,
  errors,
  timeline,
  activities,
  heavyKeys,
  fileList,
  counterList,
]

/** The parts of the page that change. The live script finds each section by its index. */
export function contentOf(status: JobStatus) {
  const { name, query, state, progress } = status
  const life = lifetimeOf(status)
  const stage =
    progress.map < 1 ? `map ${formatProgress(progress.map)}` : `reduce ${formatProgress(progress.reduce)}`
  return {
    title: `${state === 'running' ? stage : state} · ${printable(query ?? name)} · Riffle`,
    sections: SECTIONS.map((draw) => draw(status, life).text),
    isFinal: state !== 'running',
  }
}

/** The whole document. While the job runs, it updates itself from the `events` beside its URL. */
export function pageOf(status: JobStatus): string {
  const { title, sections, isFinal } = contentOf(status)
  return html`<!doctype html>
<html lang="en" data-riffle-report>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${isFinal ? SAVED_POLICY : LIVE_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(LOGO.text)}">
<style>${new Markup(STYLE)}</style>
<main>${new Markup(sections.join('\n'))}</main>
${!isFinal && html`<script>${new Markup(LIVE_SCRIPT)}</script>`}
</html>
`.text
}
