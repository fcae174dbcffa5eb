// What the benchmarks' command lines share: parsers for commander, and exit status 2 for wrong usage.
import { Argument, Command, InvalidArgumentError } from 'commander'

/** The command line of one of package.json's scripts. */
export function npmScript(name: string, description: string): Command {
  return new Command(`npm run ${name} --`)
    .description(description)
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
}

/** Optional arguments that choose among `names`. */
export const someOf = (label: string, names: string[]) => new Argument(`[${label}...]`).choices(names)

export function valid<T>(value: T, isValid: unknown, expectation: string): T {
  if (!isValid) throw new InvalidArgumentError(`Expected ${expectation}.`)
  return value
}

export const count = (text: string) => valid(Number(text), /^[1-9]\d*$/.test(text), 'a whole number above 0')

export const positive = (text: string) => valid(Number(text), Number(text) > 0, 'a number above 0')

export function listOf<T>(parse: (text: string) => T) {
  return (text: string) => text.split(',').map((item) => parse(item.trim()))
}

export function oneOf(names: readonly string[]) {
  return (text: string) => valid(text, names.includes(text), `any of ${names.join(', ')}`)
}

/** Parses the command line of a benchmark that has named cases. It runs them all unless some are named. */
export function parseCaseOptions(script: Command, cases: string[], defaultRuns: number) {
  const options = script
    .addArgument(someOf('cases', cases))
    .option('--mb <size>', 'megabytes of input', positive, 64)
    .option('--runs <count>', 'samples of each speed', count, defaultRuns)
    .option('--json', 'print every sample')
    .parse()
    .opts<{ mb: number; runs: number; json?: boolean }>()
  return { ...options, names: script.args.length > 0 ? script.args : cases }
}
