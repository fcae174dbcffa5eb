// Markup is made only by the `html` tag, which escapes every value, so users' text cannot become markup.

import { plural, printableLines } from '../../base/text.js'

/** Text that is not escaped again. */
export class Markup {
  constructor(readonly text: string) {}
}

/** What can be put into markup. `false` and `undefined` are left out. */
export type Content = Markup | string | number | false | undefined | readonly Content[]

function markupOf(content: Content): string {
  if (content === false || content === undefined) return ''
  if (content instanceof Markup) return content.text
  if (typeof content === 'object') return content.map(markupOf).join('')
  return printableLines(String(content)).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`)
}

/** A template of markup. An attribute that takes a value must have its quotes. */
export function html(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return new Markup(parts.map((part, index) => part + markupOf(contents[index])).join(''))
}

/** A fraction as a CSS length, kept within its box. */
export function percent(fraction: number): string {
  return `${Number((100 * Math.max(0, Math.min(1, fraction || 0))).toFixed(3))}%`
}

/** A thin bar, filled to a fraction in one of the page's colours. */
export function meter(fraction: number, colour: string): Markup {
  return html`<span class="meter"><i class="${colour}" style="width:${percent(fraction)}"></i></span>`
}

/** A titled section of the page. */
export function card(id: string, title: string, aside: Content, body: Content): Markup {
  return html`<section id="${id}" class="card"><header><h2>${title}</h2><p>${aside}</p></header>${body}</section>`
}

/** Says how many items a list has left out, if any. */
export function leftOut(count: number, noun: string): Content {
  return count > 0 && html`<p class="more">The JSON report has ${plural(count, `more ${noun}`)}.</p>`
}

/** The body of a card that has nothing to show. */
export function nothing(why: string): Markup {
  return html`<p class="nothing">${why}</p>`
}
