// What to say after a record that ends a job. Skipping is offered only where it could give a useful answer.
// A format is judged by the start of the file, whichever split failed, so the advice is the same for any plan.

import { InputError } from '../base/errors.js'
import type { Audience, Message } from '../base/message.js'
import { printable } from '../base/text.js'
import type { RegisteredFormat } from '../formats/registry.js'
import { countOf } from '../input/bulk-batch.js'
import type { InputFormat } from '../input/format.js'
import { scratchSplit } from '../input/split.js'
import { type Failure, type Rejection, SplitReader, skipUpTo } from '../input/split-reader.js'

const LINES_TO_RECOGNISE = 100
/** Fewer bad records than this may be a banner, with the good ones yet to come down the pipe. */
const TELLING_IN_PIPE = 10
/** Even a novel has a few lines that are JSON. */
const GOOD_BY_CHANCE = 0.02
/** These read any text, so that they do is no evidence. */
const READ_ANYTHING = ['lines', 'multiline']
/** These take a stray line as part of the record before it. */
const JOIN_LINES = ['app']

const optionsIn = (reason: Message) => [reason].flat().filter((part) => typeof part !== 'string')

/** Such a record is good, and skipping it would drop some days, zones or amounts from the answer. */
export const asksForMeaning = (reason: Message) =>
  optionsIn(reason).some(({ option }) => ['dateOrder', 'timeZone', 'decimal'].includes(option))

/** Stands in for `offer`, the policy's advice, where that would mislead. It may be empty. */
export async function adviceOnFormat(failure: Failure, audience: Audience = 'api'): Promise<Message> {
  const { format, file, reason, offer } = failure
  if (asksForMeaning(reason)) return ''
  if (!format.text) return offer
  const opening = await failure.opening()
  const { good, bad } = await trial(format, file.name, opening)
  if (bad === 0) return offer
  const other = format.name === 'regex' ? undefined : await formatThatReads(file.name, opening)
  if (other && (good === 0 || !JOIN_LINES.includes(other.name))) return suggestion(other, format, audience)
  if (good > GOOD_BY_CHANCE * bad || bad < (file.isStream ? TELLING_IN_PIPE : 2)) return offer
  const what = format.name === 'regex' ? 'pattern' : 'format'
  const check = optionsIn(reason).length > 0 ? '' : ` Check the ${what}.`
  const count = (good + bad).toLocaleString('en')
  return `The first ${count} records of this file are ${good > 0 ? 'nearly ' : ''}all bad.${check}`
}

/** For a run that was told to skip every bad record, and found no other. */
export function allWereBad(count: number, { file, line, offset, reason, text }: Rejection): InputError {
  const records =
    count === 1 ? 'The only record was bad' : `All ${count.toLocaleString('en')} records were bad`
  const first = `${placeOf({ file, line, offset })}: ${printable(reason)}\n  ${text}`
  return new InputError(`${records}, so there is no answer. The first:\n${first}`)
}

export function placeOf({ file, line, offset }: Pick<Rejection, 'file' | 'line' | 'offset'>): string {
  return printable(file) + (line === undefined ? `, byte ${offset}` : `:${line}`)
}

function suggestion(other: RegisteredFormat, given: InputFormat, audience: Audience): Message {
  const isSame = other.open({ flags: {} }).name === given.name
  const name = audience === 'query' ? `--format ${other.name}` : `${other.factoryName}()`
  if (isSame && audience !== 'query')
    return `The file looks like ${other.name}. Check the arguments of ${name}.`
  return `The file looks like ${other.name}. Read it with ${name}${isSame ? ' and no other option of a format' : ''}.`
}

/** The format that would be recognised, if it finds no bad record. */
async function formatThatReads(name: string, opening: Buffer): Promise<RegisteredFormat | undefined> {
  const { formatsFitting } = await import('../formats/registry.js')
  const fitting = formatsFitting(name, opening.toString().split(/\r?\n/, LINES_TO_RECOGNISE))
  const [format] = fitting
  if (fitting.length !== 1 || READ_ANYTHING.includes(format.name)) return undefined
  const { good, bad } = await trial(format.open({ flags: {} }), name, opening)
  return good > 0 && bad === 0 ? format : undefined
}

/** Counts the records in some bytes. They may stop within one, which ends the count. */
async function trial(format: InputFormat, name: string, bytes: Buffer) {
  const reader = new SplitReader(scratchSplit(name), format, {
    encoding: 'utf-8',
    codecs: [],
    maxRecordBytes: bytes.length,
    salvage: false,
    badRecords: skipUpTo(Infinity),
    async *openStream() {
      yield bytes
    },
  })
  let good = 0
  try {
    for await (const batch of reader.batches()) good += countOf(batch)
  } catch (error) {
    if (!(error instanceof InputError)) throw error
  }
  return { good, bad: reader.account.rejected }
}
