import { engineFile } from '../base/engine-files.js'
import { UsageError } from '../base/errors.js'
import type { JobSource } from '../runners/bundle.js'
import { type LineOrder, parseLineOrder, type SortOptions } from '../sort/line-order.js'
import { type Command, Option } from './commander.js'
import { type CommonOptions, repeatable, withCommonOptions } from './common-options.js'
import { commandLineJob, runToCompletion } from './run-job.js'

const EXAMPLES = `Examples:
  riffle sort 'logs/access.log*' > sorted.log
  riffle sort -t, -k3,3nr -k1,1 orders.csv.zst | head
  riffle sort -u emails/ -o out --compress zst --memory 1g
`

/** These options are for decoded text and for job code, and sorting has neither. */
const NOT_FOR_SORTING = ['--encoding', '--param', '--files', '--archives']

const orderOptions = () => [
  repeatable('-k, --key <key>', 'FIELD[.BYTE][bnr][,FIELD[.BYTE][bnr]]; may be repeated'),
  repeatable('-t, --field-separator <char>', 'between fields (default: where blanks begin)'),
  new Option('-n, --numeric-sort', 'compare decimal numbers'),
  new Option('-r, --reverse', 'largest first'),
  new Option('-b, --ignore-leading-blanks', 'start each key after its blanks'),
  new Option('-u, --unique', 'keep only the first of the lines with equal keys'),
  new Option('-s, --stable', 'leave lines with equal keys in input order'),
]

function sortJobSource(order: LineOrder): JobSource {
  const builder = JSON.stringify(engineFile('lib/sort/job.js'))
  const source = `import { sortJob } from ${builder}\nexport default sortJob(${JSON.stringify(order)})\n`
  return { name: 'sort', source }
}

async function sort(input: string[], options: SortOptions & CommonOptions): Promise<void> {
  const { key, fieldSeparator, numericSort, reverse, ignoreLeadingBlanks, unique, stable, ...common } =
    options
  if (Number(common.reducers) === 0) throw new UsageError('With --reducers 0 nothing would be sorted.')
  const job = await commandLineJob(sortJobSource(parseLineOrder(options)), {
    ...common,
    input: input.length > 0 ? input : ['-'],
  })
  await runToCompletion(job)
}

/** Defines `riffle sort`. */
export function define(command: Command): void {
  for (const option of orderOptions()) command.addOption(option.helpGroup('Ordering:'))
  withCommonOptions(command, NOT_FOR_SORTING)
    // To GNU sort, -h is an ordering, and to print help in place of the lines would look like success.
    .helpOption('--help')
    .argument('[input...]', 'files, folders, globs, or - for standard input (the default)')
    .addHelpText('before', EXAMPLES)
    .action(sort)
}
