// What an InputFormat is: a way to turn one split's bytes into batches of records.

import { MissingAddOn } from '../../codecs/add-ons.js'
import type { ByteStream, Codec } from '../../codecs/codec.js'
import { checkKind, type Kind } from '../base/arguments.js'
import { InputError, messageOf, RiffleError } from '../base/errors.js'
import { asSentence, type Message, message, option, spell } from '../base/message.js'
import type { InputFile, Split } from './split.js'

/** Where a record begins. */
export interface Place {
  /** On the same scale as the source's `start` and `end`. */
  readonly offset: number
  /** Counted from 1 at the source's first byte. The engine adds the lines before the split. */
  readonly line?: number
  /** For a table that has no lines. Counted from 1 at the file's start. */
  readonly row?: number
}

/** A place in text whose lines have been counted. */
export type LinePlace = Place & { readonly line: number }

/** Records that travel together, because a stream hop costs as much as mapping one record. */
export interface Batch<R> {
  readonly records: readonly R[]
  /** Called only for errors and `task.offset`, so it can be worked out on demand. */
  place(index: number): Place
  /** The record as it stands in the file, if that is text. */
  text?(index: number): string
}

/** A record that cannot be parsed. */
export interface BadRecord {
  readonly place: Place
  readonly text: string | Buffer
  /** What is wrong and, if the user can fix it, how. */
  readonly reason: string
  /** `reason`, with the options that it names as data. It is ignored unless it still spells `reason`. */
  readonly parts?: Message
  /** Set if its end was found, so that it cannot be half of a record that is being written. */
  readonly hasEnded?: boolean
}

export const SOURCE: Kind = [
  (value) => typeof Object(value).maxRecordBytes === 'number',
  "what the format's read() was given",
]

export function badRecord(place: Place, text: BadRecord['text'], parts: Message): BadRecord {
  return { place, text, reason: spell(parts, 'api'), parts }
}

/**
 * One split, decompressed. A format reads the records that the split owns, by a rule of its own that
 * gives each record to exactly one of the splits that tile a file.
 */
export interface SplitSource {
  /** The file's name, for messages. */
  readonly file: string
  /** When the file was last written, in milliseconds since 1970. Absent for a pipe. */
  readonly changedMs?: number
  /**
   * For a format that reads `changedMs`: says that its records would be the same for any time in
   * `[fromMs, beforeMs)`, so that `--state` can keep them when the file grows. Each call narrows the range.
   */
  sameIfChangedWithin?(fromMs: number, beforeMs: number): void
  /** Whether `bytes` begins the file. */
  readonly atStart: boolean
  /** The offset of the first of `bytes`. */
  readonly start: number
  /** Where the next split starts. Infinity until known, which is before any byte from there on arrives. */
  readonly end: number
  /** From `start` to the end of the file. Stop reading once the last owned record is whole. */
  readonly bytes: ByteStream
  /** The file from its beginning, so that a later split can read a header. */
  head(): ByteStream
  /** The file's length when the job listed it. Like `readAt`, it fails for a pipe or a compressed file. */
  size(): number
  /** `length` bytes from anywhere in the file, such as its footer, or fewer if the file ends first. */
  readAt(offset: number, length: number): Promise<Buffer>
  /** A longer record must not be held in memory. Reject it or, if its end cannot be found, throw `oversizedRecord`. */
  readonly maxRecordBytes: number
  /** The job's own codecs. */
  readonly codecs: readonly Codec[]
  /** Reports a record that cannot be parsed. Throws, unless the job skips bad records. */
  reject(record: BadRecord): void
  /** Asked of a last line with no terminator. If the file's growth shows it to be half a line, it is left out. */
  skipsLastLine?(offset: number): boolean
  /** For records of several lines: counts those after each one's first, for the summary. */
  countContinuedLines?(count: number): void
  /** Counts the records that the user asked to leave out for not matching a pattern. */
  countUnmatched?(count: number): void
  /** Counts the split's row groups, and those of them that a query's filter ruled out unread. */
  countRowGroups?(all: number, skipped: number): void
}

/** Not a copy: `end` may become known only as the bytes are read, and `--state` notes which members are read. */
export function altered(source: SplitSource, changes: Partial<SplitSource>): SplitSource {
  return Object.create(source, Object.getOwnPropertyDescriptors(changes))
}

/** A file that the planner could cut into splits. */
export interface SplitCandidate {
  /** Whether it is compressed. If so, the offsets of a later split do not count from the file's start. */
  readonly compressed: boolean
  /** The whole file, as `read` would get it. */
  bytes(): ByteStream
  /** Given for a plain file, if its splits may be moved: where the later ones would start, and a way to read there. */
  readonly starts?: readonly number[]
  readAt?(offset: number, length: number): Promise<Buffer>
}

/** A file's bytes, and where a split of them may start. */
export interface Cuts {
  readonly bytes: ByteStream
  /** Called with every chunk in turn. Returns the last place in it where a split may start, or -1. */
  lastCutIn(chunk: Buffer): number
}

/** How files become records of type `R`. */
export interface InputFormat<R = unknown> {
  readonly name: string
  /** For text, the engine removes a BOM and a leading hole, converts to UTF-8 and refuses binary data. */
  readonly text: boolean
  /** What ends a record of text, if that is not a line break. */
  readonly delimiter?: Buffer
  /** Whether `read` can start in the middle of a file. In place of true, it may give other `starts`, in order. */
  readonly splittable: boolean | ((file: SplitCandidate) => boolean | Promise<boolean | number[]>)
  /**
   * For a format that is only splittable at places which must be found from the file's start. The segment writer
   * passes the file's bytes, reads the returned `bytes` instead, and starts segments only at those places.
   */
  findCuts?(bytes: ByteStream): Promise<Cuts>
  /** An async generator, or an object-mode Readable. */
  read(source: SplitSource): AsyncIterable<Batch<R>>
  /** Replaces the planner: returns each map task's splits, in the order of the tasks' numbers. */
  plan?(files: readonly InputFile[]): Split[][] | Promise<Split[][]>
}

/** A fault that ends the reading of a file. The engine puts the file and line in front of the message. */
export class FormatError extends InputError {
  constructor(
    problem: Message,
    readonly place?: Place,
    options?: ErrorOptions,
  ) {
    super(problem, options)
  }
}

/** The file is cut short or corrupt from here on. `--salvage` keeps the records yielded before this. */
export class DamageError extends FormatError {}

/** The file ends inside the record at `place`. That is no fault if the file is still being written. */
export class UnfinishedError extends DamageError {}

/** What to tell a user whose job has met damage. */
export function withSalvageAdvice(problem: Message): Message {
  return message`${asSentence(problem)} To keep the records before the damage, use ${option('salvage')}.`
}

/** Reports a codec's error as damage to the file. The store's own errors pass through unchanged. */
export async function* reportingDamage(codec: string, plain: ByteStream): ByteStream {
  try {
    yield* plain
  } catch (cause) {
    if (cause instanceof RiffleError) throw cause
    if (cause instanceof MissingAddOn) throw new FormatError(cause.message, undefined, { cause })
    throw new DamageError(`cannot be read as ${codec}: ${messageOf(cause)}`, undefined, { cause })
  }
}

const OVERSIZED_ADVICE = message`Check the format and its delimiter, or raise ${option('maxRecord')}`
/** For a format that cannot be wrong about where a record ends. */
export const RAISE_MAX_RECORD = message`To read it, raise ${option('maxRecord')}`

/** The error for a record that is longer than the source allows, and whose end cannot be found. */
export function oversizedRecord(source: Pick<SplitSource, 'maxRecordBytes'>, place: Place): FormatError {
  checkKind("oversizedRecord()'s source", source, SOURCE)
  const problem = `this record is longer than the limit of ${source.maxRecordBytes} bytes`
  return new FormatError(message`${problem}. ${OVERSIZED_ADVICE}.`, place)
}

/** How much of a record that is too long is kept, to show which it was. */
export const OVERSIZED_SAMPLE_BYTES = 1024

/** Rejects a record that is longer than the source allows. `head` is its start, or empty. */
export function rejectOversized(
  source: SplitSource,
  place: Place,
  head: string | Buffer,
  advice = OVERSIZED_ADVICE,
): void {
  const sampleBytes = Math.min(OVERSIZED_SAMPLE_BYTES, source.maxRecordBytes)
  const start = typeof head === 'string' ? Buffer.from(head.slice(0, sampleBytes)) : head
  const reason = message`it is longer than the limit of ${source.maxRecordBytes} bytes. ${advice}`
  source.reject(badRecord(place, start.toString('utf8', 0, sampleBytes), reason))
}

/** The reason for rejecting a record of text with invalid bytes. */
export const NOT_UTF8 = message`it is not valid UTF-8. If the file is in another encoding, name it with ${option('encoding')}`
