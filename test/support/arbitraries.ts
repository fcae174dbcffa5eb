// Keys and values of every kind, and their order worked out without the engine.

import fc from 'fast-check'

export const SEEDED = { seed: 20_040_412 }

const awkwardText = fc.string({ unit: fc.constantFrom('\0', '\x01', '\x02', 'a', 'b', 'é', '\uffff', '😀') })
export const text = fc.oneof(
  awkwardText,
  fc.string({ unit: 'binary', maxLength: 40 }),
  awkwardText.map((tail) => `https://example.com/a/long/common/prefix/${tail}`),
  fc.constantFrom('', '__proto__', 'constructor', '\ufeffmark'),
)

const scalar = fc.oneof(
  fc.constantFrom(null, true, false),
  fc.integer({ min: -3, max: 3 }),
  fc.double({ noNaN: true }).map((number) => number + 0),
  fc.bigInt(),
  fc.bigInt(-4n, 4n).map((offset) => 2n ** 53n + offset),
  text,
  fc.date({ noInvalidDate: true }),
  fc.uint8Array({ max: 3 }).map((bytes) => Buffer.from(bytes)),
)

export const { key } = fc.letrec((tie) => ({
  key: fc.oneof({ maxDepth: 2 }, scalar, scalar, fc.array(tie('key'), { maxLength: 3 })),
}))

export const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(scalar, fc.constantFrom(undefined, -0, Number.NaN, '\ud800'), fc.float64Array()),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.array(fc.tuple(text, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
    fc.array(fc.tuple(text, tie('value')), { maxLength: 2 }).map((entries) => new Map(entries)),
    fc.array(text, { maxLength: 2 }).map((members) => new Set(members)),
  ),
}))

function rankOf(key) {
  if (key === null) return 0
  if (typeof key !== 'object') return { boolean: 1, number: 2, bigint: 2, string: 3 }[typeof key]
  return key instanceof Date ? 4 : Array.isArray(key) ? 6 : 5
}

/** The documented order of keys. */
export function compare(a, b) {
  if (rankOf(a) !== rankOf(b)) return Math.sign(rankOf(a) - rankOf(b))
  if (typeof a === 'string' || a instanceof Uint8Array) return Buffer.compare(Buffer.from(a), Buffer.from(b))
  if (!Array.isArray(a))
    return a < b ? -1 : a > b ? 1 : Number(typeof a === 'bigint') - Number(typeof b === 'bigint')
  const first = a
    .slice(0, b.length)
    .map((part, index) => compare(part, b[index]))
    .find(Boolean)
  return first ?? Math.sign(a.length - b.length)
}

/** MapReduce in memory: each key with its values in input order, in key order. */
export function groupsOf(pairs) {
  const groups = []
  for (const [key, value] of pairs.toSorted(([a], [b]) => compare(a, b))) {
    if (groups.length > 0 && compare(groups.at(-1)[0], key) === 0) groups.at(-1)[1].push(value)
    else groups.push([key, [value]])
  }
  return groups
}
