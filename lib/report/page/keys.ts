// The card of heavy keys. Each step of a chain has keys of its own, so each share is of its own step's values.

import { formatCount, plural } from '../../base/text.js'
import type { JobStatus, StepStatus } from '../../task/status.js'
import { formatShare } from '../figures.js'
import { type Content, card, html, type Markup, meter, nothing } from './html.js'

function whyNone({ isCombined, keys, values }: StepStatus): string {
  if (values > keys) return 'Its keys have fewer values than those of other steps.'
  if (isCombined)
    return "A combiner folded each key's values before they reached a reducer, so none was heavy."
  return keys === 0 ? 'No key reached a reducer.' : 'No key reached a reducer with more than one value.'
}

function keysOf(step: StepStatus, number: number, { heaviestKeys, progress, state }: JobStatus): Content {
  const keys = heaviestKeys.filter((key) => key.step === number)
  if (keys.length === 0) {
    if (state === 'succeeded' || number < progress.step) return nothing(whyNone(step))
    if (state === 'running') return nothing('They are known once the reducers finish.')
    return nothing('The job stopped before they were known.')
  }
  const rows = keys.map(
    ({ key, records }) =>
      html`<tr><th class="name">${key}</th><td class="bar">${meter(records / keys[0].records, 'reduce')}</td><td>${formatCount(records)}</td><td class="faint">${formatShare(records / step.values)}</td></tr>`,
  )
  return html`<table class="bars">${rows}</table>${step.isCombined && html`<p class="more">These are the values that were left after a combiner folded them.</p>`}`
}

export function heavyKeys(status: JobStatus): Markup {
  const steps = status.query ? status.steps.slice(0, 1) : status.steps
  const isChain = !status.query && status.progress.steps > 1
  const [{ keys }] = steps
  const body = steps.map((step, index) => [
    isChain && html`<h3>Step ${index + 1} <span>${step.keys > 0 && plural(step.keys, 'key')}</span></h3>`,
    keysOf(step, index + 1, status),
  ])
  return card('keys', 'Heaviest keys', !isChain && keys > 0 && `of ${plural(keys, 'key')}`, body)
}
