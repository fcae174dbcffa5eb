// Hadoop Streaming's command line, taken apart. Nothing here judges a value: that is for submission.ts.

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

/** An option of Hadoop's, without its dash. */
type OptionName = keyof typeof OPTIONS

/** The values of each of Hadoop's options that was given. */
export type HadoopOptions = Partial<Record<OptionName, string[]>>

/** A command line, divided between Hadoop's options and Riffle's. */
export interface Arguments {
  readonly options: HadoopOptions
  /** The rest, such as `--memory 1g`. */
  readonly ownWords: string[]
}

/** Takes the words after `riffle streaming` apart. As in Hadoop, an option may have one dash or two. */
export function parseArguments(words: readonly string[]): Arguments {
  const parsed: Arguments = { options: {}, ownWords: [] }
  for (let at = 0; at < words.length; ) {
    const word = words[at++]
    const [, name = '', joined] = /^-(D)(.+)$/s.exec(word) ?? /^--?(\w+)(?:=(.*))?$/s.exec(word) ?? []
    if (!Object.hasOwn(OPTIONS, name)) {
      if (/^-[A-Za-z]{2}/.test(word))
        throw new UsageError(`There is no option ${describe(word)}. See riffle streaming -help.`)
      parsed.ownWords.push(word)
      continue
    }
    const arity = OPTIONS[name as OptionName]
    const values = joined === undefined ? [] : [joined]
    if (arity !== 'none' && joined === undefined) {
      if (at === words.length) throw new UsageError(`-${name} needs a value.`)
      do values.push(words[at++])
      while (arity === 'many' && at < words.length && !words[at].startsWith('-'))
    }
    const earlier = parsed.options[name as OptionName]
    if (earlier && arity === 'one') throw new UsageError(`-${name} is given twice. It takes one value.`)
    parsed.options[name as OptionName] = [...(earlier ?? []), ...values]
  }
  return parsed
}

/** A command's words. Spaces part them, quotes group them, and nothing else is special. */
export function commandWords(command: string): string[] {
  return Array.from(command.matchAll(/'([^']*)'?|"([^"]*)"?|[^ '"]+/g), ([bare, single, double]) => {
    return single ?? double ?? bare
  }).filter((word) => word !== '')
}

/** The paths in one `-input`: commas part them, except inside a glob's braces. */
export function inputPaths(list: string): string[] {
  return list.match(/(?:\{[^}]*\}?|[^,{])+/g) ?? [list]
}
