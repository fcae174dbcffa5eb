// A suite as an SVG chart: a panel for each race, with a bar for each entrant's median time, fastest
// first, and a line over its range. Each panel has its own scale, which starts at zero.
import { type RaceResult, statsOf } from '../results.js'
import { formatSeconds, raceTitle } from './text.js'

const WIDTH = 880
const MARGIN = 24
const PANEL_GAP = 24
const HEADER_HEIGHT = 72
const PANEL_TITLE_HEIGHT = 24
const ROW_HEIGHT = 24
const BAR_HEIGHT = 16
const VALUE_WIDTH = 56
const LABEL_CHAR_WIDTH = 7.2

const STYLE = `
  svg { --paper: #fff; --ink: #1f2328; --faint: #656d76; --own: #0969da; --peer: #afb8c1 }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9198a1; --own: #4493f8; --peer: #4d5663 }
  }
  text { font: 13px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: var(--ink, #000) }
  .paper { fill: var(--paper, #fff) }
  .title { font-size: 17px; font-weight: 600 }
  .heading, .own text { font-weight: 600 }
  .note, .floor text { fill: var(--faint, #666) }
  .label { text-anchor: end }
  .own rect { fill: var(--own, #0969da) }
  .peer rect { fill: var(--peer, #afb8c1) }
  .floor rect { fill: none; stroke: var(--faint, #666); stroke-dasharray: 3 2 }
  line { stroke: var(--ink, #000) }
`

const BAR_KINDS: Record<string, string> = {
  riffle: 'own',
  floor: 'floor',
  'idle-node': 'floor',
}

const escaped = (text: string) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)
const round = (number: number) => Math.round(number * 10) / 10
const text = (kind: string, x: number, y: number, content: string) =>
  `<text class="${kind}" x="${round(x)}" y="${round(y)}">${escaped(content)}</text>`

/** The SVG document for a suite's races. */
export function toChart(title: string, races: RaceResult[]): string {
  const columns = Math.min(2, races.length)
  const entries = races.flatMap((race) => race.entries)
  const width = (WIDTH - 2 * MARGIN - (columns - 1) * PANEL_GAP) / columns
  const labelWidth = 12 + LABEL_CHAR_WIDTH * Math.max(...entries.map(({ label }) => label.length))
  const panels = []
  let top = HEADER_HEIGHT
  for (let first = 0; first < races.length; first += columns) {
    const row = races.slice(first, first + columns)
    for (const [column, race] of row.entries()) {
      const left = MARGIN + column * (width + PANEL_GAP)
      panels.push(`<g transform="translate(${left} ${top})">`, ...panel(race, width, labelWidth), '</g>')
    }
    top += PANEL_TITLE_HEIGHT + ROW_HEIGHT * Math.max(...row.map((race) => race.entries.length)) + PANEL_GAP
  }
  const hasFloor = entries.some(({ id }) => id === 'floor')
  const floorNote = hasFloor ? " The floor is the job's map code with no engine." : ''
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${top}" viewBox="0 0 ${WIDTH} ${top}" role="img">`,
    `<title>${escaped(title)}</title>`,
    `<style>${STYLE}</style>`,
    `<rect class="paper" width="${WIDTH}" height="${top}" rx="8"/>`,
    text('title', MARGIN, 32, title),
    text(
      'note',
      MARGIN,
      52,
      `Median wall time and range; shorter is better. Each panel has its own scale.${floorNote}`,
    ),
    ...panels,
    '</svg>\n',
  ].join('\n')
}

function panel(race: RaceResult, width: number, labelWidth: number): string[] {
  const rows = race.entries.map((entry) => ({ entry, wall: statsOf(entry) }))
  rows.sort((a, b) => (a.wall?.median ?? Number.MAX_VALUE) - (b.wall?.median ?? Number.MAX_VALUE))
  const longest = Math.max(...rows.map(({ wall }) => wall?.max ?? 0))
  const xOf = (seconds: number) =>
    round(labelWidth + (seconds / longest) * (width - labelWidth - VALUE_WIDTH))

  const bars = rows.map(({ entry, wall }, index) => {
    const middle = PANEL_TITLE_HEIGHT + (index + 0.5) * ROW_HEIGHT
    const baseline = middle + 4.5
    const label = text('label', labelWidth - 8, baseline, entry.label)
    if (!wall) return label + text('note', labelWidth, baseline, entry.missing ? 'missing' : 'failed')
    const length = round(xOf(wall.median) - labelWidth)
    return [
      `<g class="${BAR_KINDS[entry.id] ?? 'peer'}">${label}`,
      `<rect x="${xOf(0)}" y="${middle - BAR_HEIGHT / 2}" width="${length}" height="${BAR_HEIGHT}" rx="2"/>`,
      `<line x1="${xOf(wall.min)}" x2="${xOf(wall.max)}" y1="${middle}" y2="${middle}"/>`,
      `${text('value', xOf(wall.max) + 6, baseline, `${formatSeconds(wall.median)} s`)}</g>`,
    ].join('')
  })
  return [text('heading', 0, 14, raceTitle(race)), ...bars]
}
