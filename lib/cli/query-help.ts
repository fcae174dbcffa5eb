// `riffle query --help`: what a question is written with comes first, and the engine's options last and briefly.

import { type Command, Help } from 'commander'
import { FORMATS } from '../formats/registry.js'
import { QUERY_OPTIONS } from './query-options.js'

const EXAMPLES = `Examples:
  riffle query logs/ --describe
  riffle query 'logs/access.log*' --where 'status >= 500' --by path --top 20
  riffle query events/ --by 'bucket(time, "1h"), user.country' --agg 'count(), sum(bytes), p95(ms), distinct(user.id)'
  riffle query app.log.*.zst --where 'line.includes("OutOfMemory")'
  riffle query orders.csv --since 7d --select 'id, price * quantity as total' --sort 'total desc' --limit 10
`

const EXPRESSIONS = `Expressions are JavaScript. A record's fields are variables, r is the whole record and line its text.
_file is its file, and each folder named name=value above it gives a field.
  Functions   bucket(time, "1h"), bucket(ms, 100), date(x), date(x, "%d.%m.%Y"), number(x),
              duration(x), pattern(message)
  Aggregates  count(), count(condition), sum, min, max, mean, median, p95, p999, distinct,
              first, last, approxDistinct, approxPercentile(x, 95)`

const FORMAT_LIST = `Formats:
${FORMATS.map(({ name, summary }) => `  ${name.padEnd(11)} ${summary}`).join('\n')}`

/** What is printed after each group of the query's own options. */
const NOTES: Record<string, string> = { 'Query:': EXPRESSIONS, 'Format:': FORMAT_LIST }

/** The engine's options that get a line. The others are only named. */
const EVERYDAY = '--output --encoding --skip-bad --rejects --state --memory --quiet'.split(' ')
/** They are accepted, but only a job's own code could read what they give. */
const FOR_JOB_CODE = ['--param', '--files', '--archives']

const ENGINE = 'Running:'
const OTHERS = 'More, which riffle run --help describes:'

export function withQueryHelp(command: Command): Command {
  const others: string[] = []
  for (const option of command.options) {
    const { long = '' } = option
    if (QUERY_OPTIONS.includes(option)) continue
    option.helpGroup(EVERYDAY.includes(long) ? ENGINE : OTHERS).hideHelp(FOR_JOB_CODE.includes(long))
    if (!EVERYDAY.includes(long) && !option.hidden) others.push(long)
  }
  return command
    .optionsGroup(ENGINE)
    .helpOption('-h, --help', 'show this')
    .addHelpText('before', EXAMPLES)
    .configureHelp({
      // The formats have a list of their own.
      optionDescription(option) {
        return option.long === '--format'
          ? option.description
          : Help.prototype.optionDescription.call(this, option)
      },
      formatItemList(heading, items, helper) {
        const names = () =>
          helper.boxWrap(others.join(' '), (helper.helpWidth ?? 80) - 2).replace(/^/gm, '  ')
        const list = Help.prototype.formatItemList(heading, heading === OTHERS ? [names()] : items, helper)
        return heading in NOTES ? [...list, NOTES[heading], ''] : list
      },
    })
}
