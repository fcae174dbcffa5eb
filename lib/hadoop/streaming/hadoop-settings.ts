// The settings that `-D` gives. Most only tune Hadoop or belong to the job, and are just passed to the commands'
// environment. A setting that would change the result is refused unless Riffle implements it.

import { isAbsolute } from 'node:path'
import { UsageError } from '../../base/errors.js'
import { describe, printable } from '../../base/text.js'
import { parseAssignment } from '../../base/units.js'
import { withSlashes } from '../../storage/paths.js'

/** Hadoop would run this job, but Riffle could not give the same result. */
export class UnsupportedError extends UsageError {
  constructor(what: string, advice = 'To run the job on Hadoop, add --runner yarn.') {
    super(`${printable(what)} is not supported. ${advice}`)
  }
}

/** Hadoop 1's name for each current name. */
export const OLD_NAMES: Readonly<Record<string, string>> = {
  'fs.defaultFS': 'fs.default.name',
  'dfs.blocksize': 'dfs.block.size',
  'mapreduce.job.id': 'mapred.job.id',
  'mapreduce.job.name': 'mapred.job.name',
  'mapreduce.job.maps': 'mapred.map.tasks',
  'mapreduce.job.reduces': 'mapred.reduce.tasks',
  'mapreduce.job.output.key.comparator.class': 'mapred.output.key.comparator.class',
  'mapreduce.input.fileinputformat.inputdir': 'mapred.input.dir',
  'mapreduce.input.fileinputformat.split.minsize': 'mapred.min.split.size',
  'mapreduce.input.lineinputformat.linespermap': 'mapred.line.input.format.linespermap',
  'mapreduce.input.keyvaluelinerecordreader.key.value.separator': 'key.value.separator.in.input.line',
  'mapreduce.map.input.file': 'map.input.file',
  'mapreduce.map.input.start': 'map.input.start',
  'mapreduce.map.input.length': 'map.input.length',
  'mapreduce.map.maxattempts': 'mapred.map.max.attempts',
  'mapreduce.reduce.maxattempts': 'mapred.reduce.max.attempts',
  'mapreduce.map.output.key.class': 'mapred.mapoutput.key.class',
  'mapreduce.map.output.value.class': 'mapred.mapoutput.value.class',
  'mapreduce.job.output.key.class': 'mapred.output.key.class',
  'mapreduce.job.output.value.class': 'mapred.output.value.class',
  'mapreduce.map.output.key.field.separator': 'map.output.key.field.separator',
  'mapreduce.output.fileoutputformat.outputdir': 'mapred.output.dir',
  'mapreduce.output.fileoutputformat.compress': 'mapred.output.compress',
  'mapreduce.output.fileoutputformat.compress.codec': 'mapred.output.compression.codec',
  'mapreduce.output.fileoutputformat.compress.type': 'mapred.output.compression.type',
  'mapreduce.output.textoutputformat.separator': 'mapred.textoutputformat.separator',
  'mapreduce.partition.keycomparator.options': 'mapred.text.key.comparator.options',
  'mapreduce.partition.keypartitioner.options': 'mapred.text.key.partitioner.options',
  'mapreduce.partition.binarypartitioner.left.offset': 'mapred.binary.partitioner.left.offset',
  'mapreduce.partition.binarypartitioner.right.offset': 'mapred.binary.partitioner.right.offset',
  'mapreduce.task.id': 'mapred.tip.id',
  'mapreduce.task.attempt.id': 'mapred.task.id',
  'mapreduce.task.ismap': 'mapred.task.is.map',
  'mapreduce.task.partition': 'mapred.task.partition',
  'mapreduce.task.output.dir': 'mapred.work.output.dir',
  'mapreduce.task.timeout': 'mapred.task.timeout',
}

const NEW_NAMES = new Map(Object.entries(OLD_NAMES).map(([name, old]) => [old, name]))

/** Each setting that changes a result, with the values that do not. */
const RESULT_SETTINGS: readonly [name: RegExp, harmless?: RegExp][] = [
  [/^stream\.(.*\.(class|streamprocessor)|minRecWrittenToEnableSkip_)$/],
  [/^mapred(uce)?\..*\.class$/],
  [/^mapred\.(input|output)\.format\.|^mapred\.output\.value\.groupfn/],
  [/^mapred(uce)?\.(job\.)?cache\.(files|archives)$|^tmp(files|archives)$/],
  [/^mapred(uce)?\..*(skip\.max|failures\.(max)?percent)/, /^0$/],
  [/^mapred(uce)?\..*linerecordreader\.(line\.)?maxlength$/],
  [/^mapreduce\.input\.fileinputformat\.inputdir$/],
  [/^mapreduce\.input\.fileinputformat\.input\.dir\.nonrecursive\.ignore\.subdirs$/, /^false$/i],
  [/^mapreduce\.fileoutputcommitter\.marksuccessfuljobs$/, /^true$/i],
  [/^mapreduce\.(map|reduce)\.env(\.|$)|^mapred\.child\.env$/],
  [/^mapred\.(mapper|reducer)\.new-api$/, /^false$/i],
  [/^io\.serializations$|^aggregate\.max\.num\.unique\.values$/],
  [/^fs\.defaultFS$/, /^(file:\/*|local)$/],
]

/** An absolute path as a setting holds it. */
export function uriOf(path: string): string {
  return isAbsolute(path) ? `file:${withSlashes(path).replace(/^(?!\/)/, '/')}` : path
}

/** A job's settings, under their current names. Tracks which of them have been read. */
export class HadoopSettings {
  private readonly values = new Map<string, string>()
  private readonly unread = new Map<string, string>()

  /** Takes `NAME=VALUE`. A later one wins. */
  define(text: string): void {
    const [spelling, value] = parseAssignment('-D', text)
    const given = spelling.trim()
    const name = NEW_NAMES.get(given) ?? given
    this.values.set(name, value)
    this.unread.set(name, given)
  }

  text(name: string): string | undefined {
    this.unread.delete(name)
    return this.values.get(name)
  }

  /** As in Hadoop, any word but true and false counts as unset. */
  flag(name: string): boolean | undefined {
    const word = this.text(name)?.trim().toLowerCase()
    return word === 'true' || word === 'false' ? word === 'true' : undefined
  }

  integer(name: string, least = 0): number | undefined {
    const text = this.text(name)?.trim()
    if (text === undefined) return undefined
    if (/^[+-]?\d+$/.test(text) && Number(text) >= least) return Number(text)
    const range = Number.isFinite(least) ? ` from ${least}` : ''
    throw new UsageError(`${name} must be a whole number${range}, not ${describe(text)}.`)
  }

  /** A field separator, which is a tab by default. */
  separator(name: string): string {
    const separator = this.text(name) ?? '\t'
    if (separator === '') throw new UsageError(`${name} is empty. Leave it out to cut at a tab.`)
    return separator
  }

  /** Every setting. Call it last: it refuses any unread setting that would change the result. */
  checked(): Record<string, string> {
    for (const [name, given] of this.unread) {
      const value = this.values.get(name) ?? ''
      const matters = RESULT_SETTINGS.some(
        ([pattern, harmless]) => pattern.test(name) && !harmless?.test(value.trim()),
      )
      if (matters) throw new UnsupportedError(`-D ${given}=${value}`)
    }
    return Object.fromEntries(this.values)
  }
}
