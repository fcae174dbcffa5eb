// What is known of the JSON that CloudTrail and journalctl write.

import type { ByteStream } from '../../../codecs/codec.js'
import { LULL } from '../../input/pauses.js'
import { peek } from '../../input/peek.js'
import { ArraysAt } from './selection.js'

const OPENING_BYTES = 64
/** Enough to reach past the first event's `userIdentity` to its time. */
const FIRST_EVENT_BYTES = 16 << 10
const OPENS_LOG = /^\s*\{\s*"Records"\s*:\s*\[/
const OPENS_DIGEST = /^\s*\{\s*"awsAccountId"\s*:/

/** Which of CloudTrail's files a text opens. Notifications from S3 and DynamoDB have `Records` too. */
export function cloudTrailKind(text: string): 'log' | 'digest' | undefined {
  const start = text.slice(0, FIRST_EVENT_BYTES)
  if (OPENS_DIGEST.test(start)) return start.includes('"digestStartTime"') ? 'digest' : undefined
  const opening = OPENS_LOG.exec(start)?.[0]
  if (!opening) return undefined
  const hasEvent = start.includes('"eventTime"') && !/"eventVersion"\s*:\s*"[^1]/.test(start)
  return hasEvent || /^\s*\]\s*\}/.test(start.slice(opening.length)) ? 'log' : undefined
}

/** Where a file's events are, if it is CloudTrail's, and its bytes unread. A digest lists log files, and has none. */
export async function findCloudTrail(file: ByteStream) {
  const opening = await peek(
    file,
    OPENING_BYTES,
    (chunk, head) => chunk === LULL && /[}\]]/.test(head().toString('latin1')),
  )
  const text = opening.head.toString('latin1', 0, OPENING_BYTES)
  if (!OPENS_LOG.test(text) && !OPENS_DIGEST.test(text)) return { bytes: opening.bytes }
  const { head, bytes } = await peek(opening.bytes, FIRST_EVENT_BYTES)
  const kind = cloudTrailKind(head.toString('latin1', 0, FIRST_EVENT_BYTES))
  return { bytes, events: kind && new ArraysAt('Records', 'logFiles') }
}

/** Whether a query's field is one of a CloudTrail file itself, and not of an event. */
export const isCloudTrailMember = (name: string) =>
  /^(?:Records(?:\.|$)|logFiles$|awsAccountId$|(?:previousD|d)igest[A-Z]|(?:new|old)estEventTime$)/.test(name)

export const JOURNAL_TIME = '__REALTIME_TIMESTAMP'

/** journalctl writes a message as an array of bytes if it has control characters, such as those of colours. */
export function withMessageAsText(record: unknown): unknown {
  const entry = record as Record<string, unknown> | null
  const bytes = entry?.MESSAGE
  const isByte = (value: unknown) => typeof value === 'number' && value === (value & 0xff)
  if (Array.isArray(bytes) && entry?.[JOURNAL_TIME] && bytes.every(isByte))
    entry.MESSAGE = Buffer.from(bytes).toString()
  return record
}

/** The field that holds the time, in records that have these. */
export function knownTimeField(names: readonly string[]): string | undefined {
  if (names.includes(JOURNAL_TIME)) return JOURNAL_TIME
  return names.includes('eventTime') && names.includes('eventName') ? 'eventTime' : undefined
}
