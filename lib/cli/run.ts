import type { Command } from 'commander'
import { parseAssignment } from '../base/units.js'
import { type CommonOptions, repeatable, withCommonOptions } from './common-options.js'
import { commandLineJob, runToCompletion } from './run-job.js'

const EXAMPLES = `Examples:
  riffle run wordcount.ts book.txt.gz | head
  riffle run sessions.ts 'logs/access.log*' -o out --memory 1g
  riffle run join.ts --input users=users.csv --input orders='orders/*.gz'
`

export type RunOptions = CommonOptions & { input?: string[] }

/** Adds the job file, its INPUT arguments and `--input NAME=GLOB`. */
export function withJobInputs(command: Command): Command {
  return command
    .argument('<job>', 'a .ts or .js file whose default export is a job')
    .argument('[input...]', 'files, folders, globs, or - for standard input')
    .addOption(repeatable('--input <name=glob>', "files for one of the job's named inputs"))
}

/** The `input` of a Job, from the command line's two ways to give it. */
export function inputsOf(unnamed: string[], named: string[] = []): Record<string, string[]> {
  const inputs = new Map(unnamed.length > 0 ? [['', unnamed]] : [])
  for (const [name, glob] of named.map((text) => parseAssignment('--input', text))) {
    inputs.set(name, [...(inputs.get(name) ?? []), glob])
  }
  return Object.fromEntries(inputs)
}

async function run(job: string, inputs: string[], { input, ...options }: RunOptions): Promise<void> {
  await runToCompletion(await commandLineJob(job, { ...options, input: inputsOf(inputs, input) }))
}

export function define(command: Command): void {
  withCommonOptions(withJobInputs(command))
    .optionsGroup('Debugging:')
    .option('--inspect-brk', 'run on one worker with no time-out, and wait for a debugger on 127.0.0.1')
    .option('--inspect-port <port>', "the debugger's port, or 0 for a free one (default: 9229)")
    .addHelpText('before', EXAMPLES)
    .action(run)
}
