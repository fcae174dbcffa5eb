// The `riffle` command. Exit status: 0 success, 1 job failed, 2 wrong usage, 130 interrupted.

import { createRequire } from 'node:module'
import { RiffleError, UsageError } from '../base/errors.js'
import { allowForcedGc } from '../base/gc.js'
import { spell } from '../base/message.js'
import { streamFailure } from '../output/part-files.js'
import { isClosedStdout, watchStdout } from '../output/stdout.js'
import { Command, CommanderError } from './commander.js'

/** Each has a module whose `define` adds its arguments and action. Only the one in use is loaded. */
const COMMANDS = {
  run: { summary: 'run a job file', load: () => import('./run.js') },
  query: { summary: 'filter and aggregate logs, with no job file', load: () => import('./query.js') },
  sort: { summary: 'sort lines as LC_ALL=C sort does', load: () => import('./sort.js') },
  cat: { summary: 'print decompressed bytes', load: () => import('./cat.js') },
  streaming: { summary: 'run a Hadoop Streaming job', load: () => import('./streaming.js') },
  check: { summary: "test a job's combiner and determinism on a sample", load: () => import('./check.js') },
}

// Node's own spelling. As an option with an optional value, it would take the job's file for its port.
const args = process.argv
  .slice(2)
  .flatMap((word) =>
    word.startsWith('--inspect-brk=') ? ['--inspect-brk', word.replace('-brk', '-port')] : word,
  )
const audience = args[0] === 'query' ? 'query' : 'command'

const EXAMPLES = `Examples:
  riffle query 'logs/access.log*' --where 'status >= 500' --by path --top 20
  riffle run wordcount.ts 'books/*.gz' -o out
`

async function createProgram(): Promise<Command> {
  const { version } = createRequire(import.meta.url)('../../../package.json')
  const program = new Command('riffle')
    .description('MapReduce for more compressed logs than memory.')
    .version(version)
    .addHelpText('before', EXAMPLES)
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'riffle:')) })
    .exitOverride()
  const named = args[0] === 'help' ? args[1] : args[0]
  for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary)
    if (name === named) (await load()).define(command)
  }
  return program
}

function exitStatusFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2
  // A reader that closes the pipe, as `head` does, wants no more output.
  if (isClosedStdout(error)) return 0
  const explained = error instanceof RiffleError
  process.stderr.write(
    `riffle: ${explained ? spell(error.parts, audience) : error instanceof Error ? error.stack : error}\n`,
  )
  if (explained && error.name === 'JobKilledError') return 130
  return error instanceof UsageError ? 2 : 1
}

export async function main(): Promise<void> {
  allowForcedGc()
  process.stderr.on('error', () => {}) // if stderr fails, only the exit status can report errors
  const stdoutFailure = watchStdout()
  // Nothing awaits the writes of help, verdicts or a table's last rows, so their failure is reported here.
  process.on('exit', (status) => {
    const failure = stdoutFailure()
    if (failure && status === 0) process.exitCode = exitStatusFor(streamFailure(failure))
  })
  try {
    await (await createProgram()).parseAsync(args, { from: 'user' })
  } catch (error) {
    process.exitCode = exitStatusFor(error)
    // Output that a stalled reader has not taken must not keep a failed command alive.
    setTimeout(() => process.exit(), 100).unref()
  }
}
