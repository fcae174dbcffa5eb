// Parses Hadoop Streaming's command line. submission.ts validates the values.

import { UsageError } from '../../base/errors.js'
import { describe } from '../../base/text.js'

/** How many values each option takes, and whether it may be given again. */
const OPTIONS = {
  input: 'many',
  file: 'many',
  output: 'one',
  mapper: 'one',
  combiner: 'one',
  reducer: 'one',
  numReduceTasks: 'one',
  inputformat: 'one',
  outputformat: 'one',
  partitioner: 'one',
  io: 'one',
  D: 'repeated',
  jobconf: 'many',
  cmdenv: 'repeated',
  files: 'repeated',
  archives: 'repeated',
  cacheFile: 'repeated',
  cacheArchive: 'repeated',
  conf: 'repeated',
  fs: 'one',
  dfs: 'one',
  jt: 'one',
  libjars: 'repeated',
  inputreader: 'one',
  additionalconfspec: 'one',
  mapdebug: 'one',
  reducedebug: 'one',
  lazyOutput: 'none',
  verbose: 'none',
  background: 'none',
  help: 'none',
  info: 'none',
} as const

type OptionName = keyof typeof OPTIONS

/** The values of each of Hadoop's options that was given. */
export type HadoopOptions = Partial<Record<OptionName, string[]>>

/**
 * Divides the words after `riffle streaming` into Hadoop's options and Riffle's, such as `--memory 1g`.
 * As in Hadoop, an option may have one dash or two.
 */
export function parseArguments(words: readonly string[]) {
  const options: HadoopOptions = {}
  const riffleWords: string[] = []
  for (let at = 0; at < words.length; ) {
    const word = words[at++]
    const [, name = '', joined] = /^-(D)(.+)$/s.exec(word) ?? /^--?(\w+)(?:=(.*))?$/s.exec(word) ?? []
    if (!Object.hasOwn(OPTIONS, name)) {
      if (/^-[A-Za-z]{2}/.test(word))
        throw new UsageError(`There is no option ${describe(word)}. See riffle streaming -help.`)
      riffleWords.push(word)
      continue
    }
    const arity = OPTIONS[name as OptionName]
    const values = joined === undefined ? [] : [joined]
    if (arity !== 'none' && joined === undefined) {
      if (at === words.length) throw new UsageError(`-${name} needs a value.`)
      do values.push(words[at++])
      while (arity === 'many' && at < words.length && !words[at].startsWith('-'))
    }
    const earlier = options[name as OptionName]
    if (earlier && arity === 'one') throw new UsageError(`-${name} is given twice. It takes one value.`)
    options[name as OptionName] = [...(earlier ?? []), ...values]
  }
  return { options, riffleWords }
}

/** A command's words. Spaces separate them, quotes group them, and nothing else is special. */
export function commandWords(command: string): string[] {
  const matches = command.matchAll(/'([^']*)'?|"([^"]*)"?|[^ '"]+/g)
  return Array.from(matches, ([bare, single, double]) => single ?? double ?? bare).filter(
    (word) => word !== '',
  )
}

/** The paths in one `-input`: commas separate them, except inside a glob's braces. */
export function inputPaths(list: string): string[] {
  return list.match(/(?:\{[^}]*\}?|[^,{])+/g) ?? [list]
}

/** The paths in options that take comma-separated lists, such as `-files`. */
export function listedPaths(...options: (string[] | undefined)[]): string[] {
  return options.flatMap((lists = []) => lists.flatMap((list) => list.split(',')))
}
