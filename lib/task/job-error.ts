// An error from a job's own code, reported with the record that caused it and the line that threw it.

import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { ENGINE_FOLDER } from '../base/engine-files.js'
import { partsOf, RiffleError } from '../base/errors.js'
import { type Message, mapText, message, spell } from '../base/message.js'
import { describe, printable, printableLines } from '../base/text.js'

const FRAME = /^\s+at (?:.*? \()?((?:file:\/\/)?(?:\/|[A-Za-z]:\\|\\\\).*):(\d+):(\d+)\)?$/gm
const MAX_MESSAGE_CHARS = 4000
const MAX_SOURCE_CHARS = 200

/** The job's own code threw. `cause` is what it threw. */
export class JobError extends RiffleError {
  override name = 'JobError'
}

/** One line for what was thrown. Riffle's own messages need no class name in front. */
export function headlineOf(thrown: unknown): Message {
  if (!(thrown instanceof Error)) return `the job threw ${describe(thrown)}`
  if (!(thrown instanceof RiffleError))
    return `${thrown.name}: ${String(thrown.message).slice(0, MAX_MESSAGE_CHARS)}`
  // Job code that calls `read()` sets its options there, and the command's flags would not reach it.
  const parts = [partsOf(thrown)]
    .flat()
    .map((part) => (typeof part === 'string' || part.ofFormat ? part : spell([part], 'api')))
  return mapText(parts, (text) => text.slice(0, MAX_MESSAGE_CHARS))
}

/** An uncaught exception or unhandled rejection. */
export function uncaughtError(thrown: unknown): JobError {
  return jobError(thrown, 'In a callback or promise that nothing awaited')
}

/** `where` names the record, key or stage. `advice` is a last line. */
export function jobError(thrown: unknown, where: string, advice?: Message): JobError {
  const source = ['', ...describeThrowSite(thrown)].join('\n')
  const lines = message`${where}: ${mapText(headlineOf(thrown), printableLines)}${source}`
  return new JobError(advice ? message`${lines}\n${advice}` : lines, { cause: thrown })
}

/** Lines that show the innermost frame in the job's own code, or else one in a package that it uses. */
function describeThrowSite(thrown: unknown): string[] {
  if (!(thrown instanceof Error) || !thrown.stack) return []
  // The message may quote the input, and text from there must not be taken for a frame.
  const trace = thrown.stack.slice(thrown.stack.indexOf(thrown.message) + thrown.message.length)
  const frames = [...trace.matchAll(FRAME)]
    .map(([, at, line, column]) => ({ file: at.startsWith('file:') ? fileURLToPath(at) : at, line, column }))
    .filter(({ file }) => !file.startsWith(ENGINE_FOLDER) && !file.endsWith('>'))
  const frame = frames.find(({ file }) => !file.includes('node_modules')) ?? frames.at(0)
  if (!frame) return []
  const place = `  at ${printable(frame.file)}:${frame.line}:${frame.column}`
  const source = lineOf(frame.file, Number(frame.line))
  if (!source || source.length > MAX_SOURCE_CHARS) return [place]
  const column = Number(frame.column) - 1 - source.search(/\S/)
  return [place, `    ${printable(source.trim())}`, `    ${' '.repeat(Math.max(0, column))}^`]
}

function lineOf(file: string, line: number): string | undefined {
  try {
    return readFileSync(file, 'utf8').split('\n')[line - 1]?.replaceAll('\t', ' ')
  } catch {
    return undefined // a generated job, or another machine
  }
}
