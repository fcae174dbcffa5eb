// Option values as people write them. Each parser names the option and its valid form when it refuses.

import { UsageError } from './errors.js'
import { type Message, message, option } from './message.js'
import { describe, formatBytes } from './text.js'

/** Bytes, or text such as `64k`, `512m` or `1.5g`, in powers of 1024. */
export type Size = number | string

const MILLISECONDS: Record<string, number> = { ms: 1, '': 1000, s: 1000, m: 60_000, h: 3_600_000 }

/** A size of at least one byte. */
export function parseSize(name: Message, size: Size, maxBytes = Number.MAX_SAFE_INTEGER): number {
  const [, amount, unit = ' '] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/i.exec(String(size)) ?? []
  const bytes = Math.floor(Number(amount) * 1024 ** ' kmgt'.indexOf(unit.toLowerCase()))
  if (!(bytes >= 1))
    throw new UsageError(message`${name} must be a size such as 64k, 512m or 2g, not ${describe(size)}.`)
  if (bytes > maxBytes) throw new UsageError(message`${name} can be at most ${formatBytes(maxBytes)}.`)
  return bytes
}

/** A whole number in a range. */
export function parseCount(name: Message, count: number | string, least = 0, most = Infinity): number {
  const value = /^(\d+|Infinity)$/.test(String(count)) ? Number(count) : Number.NaN
  if (value >= least && value <= most) return Math.min(value, Number.MAX_SAFE_INTEGER)
  const range = most === Infinity ? `of at least ${least}` : `from ${least} to ${most}`
  throw new UsageError(message`${name} must be a whole number ${range}, not ${describe(count)}.`)
}

/** The limit that `skipBad: 'all'` stands for: more than any count and, unlike Infinity, valid JSON. */
export const SKIP_ALL = 2 ** 53

/** How many bad records may be skipped. */
export function parseSkipLimit(name: Message, limit: number | string = 0): number {
  if (limit === 'all') return SKIP_ALL
  if (/^(\d+|Infinity)$/.test(String(limit))) return parseCount(name, limit)
  throw new UsageError(
    message`${name} must be a whole number of at least 0, or "all", not ${describe(limit)}.`,
  )
}

/** Seconds, or text with a unit, as milliseconds. */
export function parseDuration(name: Message, duration: number | string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?)(ms|s|m|h|)$/.exec(String(duration)) ?? []
  if (amount !== undefined) return Number(amount) * MILLISECONDS[unit]
  throw new UsageError(message`${name} must be a time such as 500ms, 30s or 10m, not ${describe(duration)}.`)
}

/** Splits `NAME=VALUE`. */
export function parseAssignment(flag: string, text: string): [name: string, value: string] {
  const cut = text.indexOf('=')
  if (cut < 1) throw new UsageError(`${flag} takes NAME=VALUE, not ${describe(text)}.`)
  return [text.slice(0, cut), text.slice(cut + 1)]
}

/** The canonical name of a text encoding. */
export function parseEncoding(label = 'utf-8'): string {
  try {
    return new TextDecoder(
      label.replace(/^(utf|latin)[-_]?/i, (_, family) => (/utf/i.test(family) ? 'utf-' : 'latin')),
    ).encoding
  } catch {
    throw new UsageError(
      message`${option('encoding')} cannot be ${describe(label)}. Try utf-8, utf-16le, latin1 or shift_jis.`,
    )
  }
}

/** Named values as job code gets them: every one a string. */
export function asStrings(params: Readonly<Record<string, unknown>> | undefined): Record<string, string> {
  const given = Object.entries(params ?? {}).filter(([, value]) => value !== undefined)
  return Object.fromEntries(given.map(([name, value]) => [name, String(value)]))
}
