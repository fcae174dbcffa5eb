import { Console } from 'node:console'
import { Writable } from 'node:stream'
import type { Command } from 'commander'
import { plural } from '../base/text.js'
import { parseCount } from '../base/units.js'
import { checkJob } from '../check/check.js'
import { settingsOf } from '../job/settings-of.js'
import { localPath } from '../storage/paths.js'
import { uncaughtError } from '../task/job-error.js'
import { withCommonOptions } from './common-options.js'
import { inputsOf, type RunOptions, withJobInputs } from './run.js'

const EXAMPLES = `Examples:
  riffle check average.ts logs/
  riffle check join.ts --input users=users.csv --input orders=orders/ --sample 10000

It takes the arguments of riffle run, and writes nothing but its verdict.
`

async function check(job: string, inputs: string[], options: RunOptions & { sample: string }) {
  const { input, sample, ...common } = options
  const settings = settingsOf({ ...common, input: inputsOf(inputs, input) })
  process.setSourceMapsEnabled(true)
  process.on('uncaughtException', (error) => {
    process.stderr.write(`riffle: ${uncaughtError(error).message}\n`, () => process.exit(1))
  })
  // The job runs many times, and its logging would bury the verdict.
  globalThis.console = new Console(new Writable({ write: (_chunk, _encoding, done) => done() }))
  const { records, difference } = await checkJob(
    localPath(job, 'The job file'),
    settings,
    parseCount('--sample', sample, 1),
  )
  const verdict = difference ?? `No difference found in a sample of ${plural(records, 'record')}.`
  // Each load of the job may have left a timer or a connection open.
  process.stdout.write(`${verdict}\n`, () => process.exit(difference ? 1 : 0))
}

export function define(command: Command): void {
  withJobInputs(command).option('--sample <n>', 'records to take from each input', '2000')
  withCommonOptions(command).addHelpText('before', EXAMPLES).action(check)
}
