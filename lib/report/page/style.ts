// The page's style sheet. Colour always means something: blue is the map side, amber the reduce side, red a loss.

export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f7f7f5; --card: #fff; --line: #e5e5e1; --track: #f0f0ed; --ink: #1a1c20; --soft: #656a73;
  --map: #3d74d8; --on-map: #fff; --reduce: #eaa63c; --on-reduce: #2e1d00;
  --good: #177245; --bad: #c9302c; --memory: #6d7889;
  --mono: ui-monospace, 'SF Mono', Menlo, Consolas, 'Liberation Mono', monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101114; --card: #181a1e; --line: #2a2d33; --track: #22252a; --ink: #e9eaec; --soft: #989ea8;
    --map: #6b9bf2; --on-map: #08162f; --reduce: #e5a94a; --good: #5ccb90; --bad: #ff7b72; --memory: #97a3b6;
  }
}
* { box-sizing: border-box; margin: 0 }
[hidden] { display: none !important }
body {
  background: var(--page); color: var(--ink);
  font: 14px/1.5 -apple-system, 'Segoe UI', Inter, Roboto, 'Helvetica Neue', Arial, sans-serif; font-variant-numeric: tabular-nums;
}
main { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 16px; max-width: 1160px; margin: auto; padding: 24px 32px 56px }
section { grid-column: 1 / -1; min-width: 0 }
#time, #keys { grid-column: auto }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 18px 22px 20px }
.card > header { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 16px; margin-bottom: 12px }
.card > header p, .more, summary { color: var(--soft); font-size: 13px }
h2 { font-size: 15px; font-weight: 600 }
.faint, .nothing { color: var(--soft) }
.bad { color: var(--bad); font-weight: 600 }
.word::first-letter { text-transform: uppercase }
.map { background: var(--map); color: var(--on-map) }
.reduce { background: var(--reduce); color: var(--on-reduce) }
.failed { background: var(--bad); color: var(--card); z-index: 1 }
.rerun { background: color-mix(in srgb, var(--map) 35%, var(--card)); color: var(--ink) }
.killed { background: var(--soft); color: var(--card) }
.meter { display: block; height: 8px; border-radius: 4px; background: var(--track); overflow: hidden }
.meter i { display: block; height: 100%; border-radius: 4px }

.masthead, .masthead p, .title { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 18px; overflow-wrap: anywhere }
.masthead { justify-content: space-between; color: var(--soft); font-size: 13px }
.brand { display: flex; align-items: center; gap: 8px; color: var(--ink); font-size: 15px; font-weight: 700 }
.brand svg { width: 20px; height: 20px }
.title { margin-top: 36px; column-gap: 14px }
h1 { font-size: 32px; line-height: 1.2; font-weight: 700; letter-spacing: -.02em }
h1.command { font: 600 20px/1.4 var(--mono); letter-spacing: 0 }
#route { margin-top: 8px; color: var(--soft); font-size: 13px; overflow-wrap: anywhere }
#route b { color: var(--ink); font: 12.5px var(--mono) }
#state { padding: 2px 11px; border-radius: 99px; font-size: 13px; font-weight: 600; text-transform: capitalize; color: var(--soft); background: color-mix(in srgb, currentColor 12%, transparent) }
#state.state-running { color: var(--map) }
#state.state-succeeded { color: var(--good) }
#state.state-failed { color: var(--bad) }
.offline, .cut-off #state { display: none }
.cut-off .offline { display: inline; color: var(--bad); font-weight: 600 }
#diagnosis { max-width: 880px; margin: 10px 0 12px; font-size: 17px; color: var(--soft); overflow-wrap: anywhere }
#diagnosis strong { display: block; color: var(--ink); font-weight: 500 }
#diagnosis code { padding: 1px 5px; border-radius: 4px; background: var(--line); color: var(--ink); font: 14px var(--mono); white-space: nowrap }

#progress { display: grid; grid-template-columns: 1fr 1fr; gap: 16px; margin-bottom: 8px }
#progress div { display: grid; grid-template-columns: 1fr auto; gap: 6px }
#progress .meter { grid-column: 1 / -1; background: var(--line) }
#figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 16px 22px }
#figures div > * { display: block; color: var(--soft); font-size: 13px }
#figures b { color: var(--ink); font-size: 25px; line-height: 1.4; font-weight: 600; letter-spacing: -.02em }

.key { display: inline-block; margin-left: 16px }
.key i { display: inline-block; width: 9px; height: 9px; margin-right: 6px; border-radius: 2px }
.chart { --labels: 76px; position: relative; padding: 4px 0 26px; font-size: 12px; color: var(--soft) }
.ticks { position: absolute; inset: 0 0 0 var(--labels) }
.ticks span { position: absolute; top: 0; bottom: 0; display: flex; align-items: end; padding-left: 5px; border-left: 1px solid var(--line); line-height: 1.1; white-space: nowrap }
.lane { position: relative; display: grid; grid-template-columns: var(--labels) 1fr; height: var(--lane); margin-bottom: 5px }
.lane b { font-weight: 400; line-height: var(--lane) }
.lane > div { position: relative; height: var(--lane) }
.lane i {
  position: absolute; height: 100%; min-width: 3px; border-right: 1px solid transparent; border-radius: 3px; background-clip: padding-box;
  font: normal 11px/var(--lane) var(--mono); text-indent: 7px; white-space: nowrap; overflow: hidden; text-overflow: ellipsis;
}
.lane i:empty { border-radius: 1px }
.lane i.many { border: 0; border-radius: 0 }
.lane i:hover { outline: 2px solid var(--ink); z-index: 2 }
.lane i.running { background-image: repeating-linear-gradient(-55deg, #fff3 0 5px, #0000 5px 10px) }
.thin .lane { margin-bottom: 1px }
.thin .lane i { font-size: 0 }
.memory { --lane: 84px; margin: 26px 0 0 }
.memory svg { display: block; width: 100%; height: 100%; border-bottom: 1px solid var(--line) }
.memory polygon { fill: var(--memory); opacity: .16 }
.memory polyline { fill: none; stroke: var(--memory); stroke-width: 1.5; stroke-linejoin: round; vector-effect: non-scaling-stroke }
.limit { position: absolute; left: 0; right: 0; translate: 0 -100%; border-bottom: 1px dashed var(--soft); text-align: right }

table { width: 100%; border-collapse: collapse }
th { font-weight: 400; text-align: left }
td { padding-left: 16px; text-align: right; white-space: nowrap }
#time tr { height: 34px }
#keys tr { height: 24px }
.bars td { font-size: 13px }
.wide { width: 100% }
#keys .bar { width: 40% }
.name { width: 60%; padding: 2px 0; white-space: pre-wrap; overflow-wrap: anywhere }
.name, .path, dt, pre { font: 12.5px/1.5 var(--mono) }
.files { table-layout: fixed; font-size: 13px }
.files tr { height: 32px }
.files tbody tr { border-top: 1px solid var(--line) }
.files thead { color: var(--soft); font-size: 12px }
.files td { width: 104px }
.files td.bar { width: 18%; padding-left: 28px }
.files th { padding: 5px 0; overflow-wrap: anywhere }
.files small { display: block; color: var(--bad); font-size: 12px }
.files small.faint { color: var(--soft) }
#timeline details { margin-top: 12px }
summary { padding-top: 8px; border-top: 1px solid var(--line); cursor: pointer }
.more { margin-top: 8px }
dl { columns: 280px; column-gap: 40px }
dl div { display: flex; justify-content: space-between; align-items: baseline; gap: 16px; padding: 4px 0; border-top: 1px solid var(--line); break-inside: avoid; font-size: 13px }
dt { font-size: 12px; overflow-wrap: anywhere }
#errors { border-color: color-mix(in srgb, var(--bad) 45%, var(--line)) }
#errors h2 { color: var(--bad) }
h3 { margin: 12px 0 5px; font-size: 13px; font-weight: 600; overflow-wrap: anywhere }
h3 span { margin-left: 6px; color: var(--soft); font-weight: 400 }
pre { max-height: 320px; padding: 9px 12px; border-radius: 6px; background: var(--track); overflow: auto; white-space: pre-wrap; overflow-wrap: anywhere }

@media (max-width: 760px) {
  main { padding: 16px 12px 32px }
  .card { padding: 14px }
  #time, #keys { grid-column: 1 / -1 }
  .name { width: 100% }
  #keys .bar, .files .bar, .ticks span:nth-child(even) { display: none }
  .files td { width: 19%; padding-left: 4px; font-size: 12px }
}
`
