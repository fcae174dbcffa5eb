// A whole line as a record. Where the wrapper and the message have a field of one name, the wrapper's keeps it.

import { sampleOf } from '../../base/text.js'
import type { LineParser } from '../../input/read-lines.js'
import { headerOf } from '../app-log/header.js'
import { setField, withoutColours } from '../log-text.js'
import { structureParser } from '../structure.js'
import { openingTimeText } from '../time/opening.js'
import { TimeReader } from '../time/reader.js'
import type { Origin } from './origin.js'
import {
  fromBare,
  fromCompose,
  fromCri,
  fromDocker,
  fromKubectl,
  hasNanoseconds,
  type Wrapped,
} from './wrappers.js'

/** Before the name of a message's field that the wrapper has too. */
const DISPLACED = 'message_'
const WRAPPER_FIELDS = ['time', 'stream', 'container', 'pod', 'namespace', 'log', 'attrs']

/** Whether a field may be one that was renamed so, which the kernel does not do. */
export const isDisplaced = (name: string) => WRAPPER_FIELDS.some((field) => name === DISPLACED + field)

/** What a line's record depends on, besides the line. */
export interface LineContext extends Origin {
  /** Whether every line must be CRI's or Docker's. */
  readonly isRuntimeFile: boolean
  readonly dockerTimeAsText: boolean
}

function unwrap(line: string, isRuntimeFile: boolean): Wrapped | undefined {
  const mayBeDocker = isRuntimeFile || line.startsWith('{"log":"')
  const wrapped = fromCri(line) ?? (mayBeDocker ? fromDocker(line) : undefined)
  if (wrapped) return wrapped
  if (!isRuntimeFile) return fromCompose(line) ?? fromKubectl(line) ?? fromBare(line)
  if (line.trim() === '') return undefined
  throw new Error(
    line[0] === '{'
      ? 'it is not a line of Docker\'s json-file, as in {"log":"…","stream":"stdout","time":"…"}'
      : 'it is not a line of a CRI log, as in 2024-01-31T09:30:00.5Z stdout F …',
  )
}

function dateOf(time: string, times: TimeReader): Date {
  const ms = times.read(time)
  if (typeof ms !== 'number') throw new Error(`its time, ${sampleOf(time)}, does not exist`)
  return new Date(ms)
}

export function lineParser(context: LineContext): LineParser<Record<string, unknown>> {
  const fieldsOf = structureParser()
  const times = new TimeReader()
  return (line) => {
    const wrapped = unwrap(line, context.isRuntimeFile)
    if (!wrapped) return undefined
    const { message, time, stream, docker, container = context.container, pod = context.pod } = wrapped
    const record: Record<string, unknown> = { ...docker }
    if (time !== undefined) {
      const date = dateOf(time, times)
      record.time = docker && context.dockerTimeAsText ? time : date
    }
    if (stream) record.stream = stream
    if (container) record.container ??= container
    if (pod) record.pod ??= pod
    if (context.namespace) record.namespace ??= context.namespace

    const fields = fieldsOf(message)
    if (fields) addFields(record, fields)
    else addHeader(record, wrapped)
    if (!Object.hasOwn(record, 'message')) record.message = message
    return record
  }
}

/** The level of a plain message and, if it is needed, the text of its time. */
function headerFields(message: string, needsTime: boolean): { level?: string; time?: string } {
  const [line] = withoutColours(message).split('\n', 1)
  const header = headerOf(line)
  return { level: header?.level, time: needsTime && header?.time ? openingTimeText(line) : undefined }
}

function addHeader(record: Record<string, unknown>, { message, time, stream }: Wrapped): void {
  const header = headerFields(message, time === undefined)
  // What was taken for the time of `--timestamps` may be the start of the program's own header.
  const mayBeOwn = time !== undefined && !stream && !hasNanoseconds(time)
  const level = header.level ?? (mayBeOwn ? headerFields(`${time} ${message}`, false).level : undefined)
  if (header.time) record.time = header.time
  if (level) record.level ??= level
}

function addFields(record: Record<string, unknown>, fields: Record<string, unknown>): void {
  for (const name of Object.keys(fields)) {
    if (!Object.hasOwn(record, name)) setField(record, name, fields[name])
    else if (!Object.hasOwn(fields, DISPLACED + name)) record[DISPLACED + name] = fields[name]
  }
}
