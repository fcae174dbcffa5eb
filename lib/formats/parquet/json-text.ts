// A row as a line of JSON. A decimal is a numeral, bytes are base64, and a float that JSON lacks is its name in quotes.

import type { ListNode, Node, StructNode } from './schema.js'

export type JsonWriter = (value: unknown) => string

const quoted = JSON.stringify

/** For a value of any shape, such as a leaf of JSON has. */
export function jsonTextOf(value: unknown): string {
  if (typeof value === 'string') return quoted(value)
  if (typeof value === 'number' && !Number.isFinite(value)) return `"${value}"`
  if (typeof value !== 'object' || value === null) return String(value)
  if (value instanceof Date) return `"${value.toISOString()}"`
  if (Buffer.isBuffer(value)) return `"${value.toString('base64')}"`
  if (Array.isArray(value)) return `[${value.map(jsonTextOf).join(',')}]`
  const members = Object.entries(value).map(([name, member]) => `${quoted(name)}:${jsonTextOf(member)}`)
  return `{${members.join(',')}}`
}

function structWriter({ members }: StructNode): JsonWriter {
  const labels = members.map(({ name }, at) => `${at > 0 ? ',' : ''}${quoted(name)}:`)
  const writers = members.map(jsonWriterFor)
  return (struct) => {
    let text = '{'
    for (let at = 0; at < members.length; at++)
      text += labels[at] + writers[at]((struct as Record<string, unknown>)[members[at].name])
    return `${text}}`
  }
}

function listWriter({ kind, element }: ListNode): JsonWriter {
  if (kind === 'list') {
    const write = jsonWriterFor(element)
    return (list) => `[${(list as unknown[]).map(write).join(',')}]`
  }
  const [writeKey, writeValue = jsonTextOf] = (element as StructNode).members.map(jsonWriterFor)
  function entryText([key, value]: [unknown, unknown]): string {
    const name = writeKey(key)
    return `${name[0] === '"' ? name : quoted(name)}:${writeValue(value)}`
  }
  return (map) => `{${Array.from(map as Map<unknown, unknown>, entryText).join(',')}}`
}

export function jsonWriterFor(node: Node): JsonWriter {
  if (node.kind === 'leaf') return node.type.kind === 'decimal' ? String : jsonTextOf
  const write = node.kind === 'struct' ? structWriter(node) : listWriter(node)
  return (value) => (value === null ? 'null' : write(value))
}
