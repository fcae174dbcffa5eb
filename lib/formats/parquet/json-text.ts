// A row as a line of JSON. A decimal is a numeral, bytes are base64, and a float that JSON lacks is its name in quotes.

import type { ListNode, Node, StructNode } from './schema.js'

const quoted = JSON.stringify

function mapText(map: Map<unknown, unknown>, node: ListNode): string {
  const [keys, values] = (node.element as StructNode).members
  const members = Array.from(map, ([key, value]) => {
    const name = jsonTextOf(key, keys)
    return `${name[0] === '"' ? name : quoted(name)}:${jsonTextOf(value, values)}`
  })
  return `{${members.join(',')}}`
}

function objectText(object: object, node?: Node): string {
  const nodes = node?.kind === 'struct' ? node.members : []
  let text = ''
  let at = 0
  for (const name of Object.keys(object)) {
    // An object lists its keys that are whole numbers first.
    const member = nodes[at]?.name === name ? nodes[at] : nodes.find((other) => other.name === name)
    text += `${at++ > 0 ? ',' : ''}${quoted(name)}:${jsonTextOf(Reflect.get(object, name), member)}`
  }
  return `{${text}}`
}

/** `node` is the value's place in the schema, if it has one. */
export function jsonTextOf(value: unknown, node?: Node): string {
  if (typeof value === 'string')
    return node?.kind === 'leaf' && node.type.kind === 'decimal' ? value : quoted(value)
  if (typeof value === 'number' && !Number.isFinite(value)) return `"${value}"`
  if (typeof value !== 'object' || value === null) return String(value)
  if (value instanceof Date) return `"${value.toISOString()}"`
  if (Buffer.isBuffer(value)) return `"${value.toString('base64')}"`
  if (value instanceof Map) return mapText(value, node as ListNode)
  if (!Array.isArray(value)) return objectText(value, node)
  const element = node?.kind === 'list' ? node.element : undefined
  return `[${value.map((one) => jsonTextOf(one, element)).join(',')}]`
}
