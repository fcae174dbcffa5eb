// `riffle streaming`. It gives Hadoop Streaming's exit codes, not those of the other commands.

import { RiffleError, UsageError } from '../base/errors.js'
import { message, option, spell } from '../base/message.js'
import { describe, formatCount, printable } from '../base/text.js'
import { parseDuration } from '../base/units.js'
import { type HadoopOptions, parseArguments } from '../hadoop/streaming/arguments.js'
import { UnsupportedError } from '../hadoop/streaming/hadoop-settings.js'
import { streamingJobSource, submissionOf } from '../hadoop/streaming/submission.js'
import { isHiddenFromHadoop } from '../input/hidden-names.js'
import { listInputs } from '../input/listing.js'
import { JobKilledError } from '../job/job.js'
import { storageFor } from '../storage/locate.js'
import { absolute } from '../storage/paths.js'
import { Command, CommanderError } from './commander.js'
import { type CommonOptions, withCommonOptions } from './common-options.js'
import { commandLineJob, runToCompletion, untilStopped } from './run-job.js'

/** Hadoop means to give 4 for an output that exists, but in fact gives 5. */
const EXIT = { failed: 1, unsupported: 3, badPath: 5 }

/** Hadoop's options replace some of these, and the rest mean nothing for bytes that a command reads. */
const LEFT_OUT =
  '--output --compress --reducers --encoding --skip-bad --rejects --whole-archives --state --param --files --archives --split-size --node-archive --define'

const HELP = `Examples:
  riffle streaming -files map.py,reduce.py -input 'logs/*.gz' -output out -mapper map.py -reducer reduce.py
  riffle streaming -input logs -output paths -mapper 'cut -d/ -f4' -reducer 'uniq -c'

Hadoop's options:
  -input <path>            files, folders or globs; may be repeated
  -output <dir>            a folder that does not exist yet
  -mapper <command>        run without a shell
  -combiner <command>
  -reducer <command>       or NONE, or aggregate (default: sort only)
  -numReduceTasks <n>      0 for map-only (default: 1)
  -files <a,b#alias>       linked into the commands' working folder; also -file
  -archives <a,b#alias>    unpacked there
  -cmdenv <name=value>     a variable for the commands
  -D <name=value>          a Hadoop setting
  -inputformat <class>     Text, KeyValueText, NLine, SequenceFile or SequenceFileAsText + InputFormat
  -outputformat <class>    Text, SequenceFile or Null + OutputFormat
  -partitioner <class>     Hash, KeyFieldBased or Binary + Partitioner
  -io <protocol>           text, keyonlytext, rawbytes or typedbytes
  -lazyOutput              make no empty part files
  -verbose                 show the commands' stderr
`

const QUOTING = "Put a command and its arguments in quotes, as in -mapper 'python3 map.py'."

/** An input is missing, or the output already exists. */
class PathError extends UsageError {}

/** Defines `riffle streaming`. Hadoop's options have one dash and many letters, which commander cannot parse. */
export function define(command: Command): void {
  const riffleParser = withCommonOptions(new Command('riffle streaming'), LEFT_OUT.split(' '))
    .usage('-input <path> -output <dir> [options]')
    .addHelpText('before', HELP)
    .configureOutput(command.configureOutput())
    .allowExcessArguments()
    .exitOverride()
  command
    .helpOption(false)
    .configureHelp({ formatHelp: () => `${HELP}\n${riffleParser.helpInformation()}` })
    .allowUnknownOption()
    .argument('[options...]')
    .action(async (words: string[]) => {
      try {
        const given = parseArguments(words)
        if (given.options.help || given.options.info) riffleParser.help()
        const options = riffleParser.parse(given.riffleWords, { from: 'user' }).opts<CommonOptions>()
        for (const word of riffleParser.args)
          throw new UsageError(`${describe(word)} belongs to no option. ${QUOTING}`)
        if (options.runner === 'yarn') process.exitCode = await runOnHadoop(given.options, options)
        else await runLocally(given.options, options)
      } catch (error) {
        process.exitCode = exitCodeFor(error)
      }
    })
}

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode
  if (!(error instanceof RiffleError) || error instanceof JobKilledError) throw error
  process.stderr.write(`riffle: ${spell(error.parts, 'command')}\n`)
  if (error instanceof PathError) return EXIT.badPath
  return error instanceof UnsupportedError ? EXIT.unsupported : EXIT.failed
}

async function runLocally(given: HadoopOptions, common: CommonOptions): Promise<void> {
  const { name, spec, options } = submissionOf(given)
  const output = absolute(options.output)
  if (!common.overwrite && (await (await storageFor(output)).stat(output))) {
    const advice = "Name another, or replace an earlier job's with --overwrite."
    throw new PathError(`The output ${printable(options.output)} already exists. ${advice}`)
  }
  const repeats = await repeatedFiles(options.input)
  const timeoutMs =
    common.taskTimeout === undefined
      ? spec.commands.timeoutMs
      : parseDuration('--task-timeout', common.taskTimeout)
  const source = streamingJobSource(name, { ...spec, repeats, commands: { ...spec.commands, timeoutMs } })
  // A task times its own commands, since it can show their stderr. The engine's timeout is only a fallback.
  const taskTimeout = timeoutMs && `${2 * timeoutMs + 10_000}ms`
  const { counters } = await runToCompletion(
    await commandLineJob(source, {
      ...options,
      ...common,
      taskTimeout,
      hideUnderscored: true,
      wholeArchives: true,
    }),
  )
  if (common.quiet) return
  for (const counter of Object.keys(counters).sort()) {
    if (counter.includes('.'))
      process.stderr.write(`  ${printable(counter)}=${formatCount(counters[counter])}\n`)
  }
}

/** Hadoop reads a file once for each input that matches it. */
async function repeatedFiles(inputs: readonly string[]): Promise<Record<string, number>> {
  const counts = new Map<string, number>()
  for (const input of inputs) {
    const { files } = await listInputs([input], [], isHiddenFromHadoop, { wholeArchives: true }).catch(
      (error) => {
        if (!(error instanceof UsageError)) throw error
        const advice = input.startsWith('/user/') ? ` For HDFS, write hdfs://${printable(input)}` : ''
        throw new PathError(message`${error.parts}${advice}`)
      },
    )
    for (const { identity, isStream } of files)
      if (!isStream) counts.set(identity, (counts.get(identity) ?? 0) + 1)
  }
  return Object.fromEntries([...counts].filter(([, count]) => count > 1))
}

async function runOnHadoop(given: HadoopOptions, common: CommonOptions): Promise<number> {
  const { runner, queue, reservation, quiet, ...others } = common
  for (const name of Object.keys(others)) {
    const flag = spell(option(name), 'command')
    throw new UnsupportedError(
      `${flag} with --runner yarn`,
      'Hadoop runs the whole job, so use its -D settings.',
    )
  }
  const settings = Object.entries({ queuename: queue, 'reservation.id': reservation }).flatMap(
    ([name, value]) => (value === undefined ? [] : `mapreduce.job.${name}=${value}`),
  )
  const { findHadoop, runStreaming } = await import('../runners/yarn/hadoop-client.js')
  const { adviceAfter, hadoopArguments } = await import('../hadoop/streaming/on-hadoop.js')
  const args = hadoopArguments({ ...given, D: [...(given.D ?? []), ...settings] })
  const stopping = new AbortController()
  const { exitCode, log } = await untilStopped(
    () => stopping.abort(new JobKilledError('The job was killed.')),
    runStreaming(findHadoop(), args, {
      signal: stopping.signal,
      onLine(line) {
        if (!quiet || /\b(ERROR|FAILED)\b|Exception/.test(line))
          process.stderr.write(`${line.split('\t').map(printable).join('\t')}\n`)
      },
    }),
  )
  stopping.signal.throwIfAborted()
  for (const advice of adviceAfter(given, log)) process.stderr.write(`riffle: ${advice}\n`)
  return exitCode ?? EXIT.failed
}
