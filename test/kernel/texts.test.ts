import fc from 'fast-check'
import { expect, test } from 'vitest'
import { writeKey } from '../../dist/lib/bytes/keys.js'
import { writeFloat, writeValue } from '../../dist/lib/bytes/values.js'
import { VALUE_AS_FLOAT, VALUE_AS_USUAL, VALUE_IN_KEY_TOO } from '../../dist/lib/kernel/constants.js'
import { Arena } from '../../dist/lib/shuffle/arena.js'
import { RecordWriter } from '../../dist/lib/shuffle/record.js'
import { TextQueue } from '../../dist/lib/shuffle/text-queue.js'
import { often, pairsIn, shown } from './records.js'

/** The records that the engine's plain encoders make of the pairs. */
function model(pairs, form) {
  const out = new RecordWriter()
  for (const [key, value] of pairs) {
    out.begin()
    writeKey(out, key)
    if (form === VALUE_IN_KEY_TOO) writeKey(out, value)
    const valueAt = out.at
    ;(form === VALUE_AS_FLOAT ? writeFloat : writeValue)(out, value)
    out.finish(valueAt)
  }
  return pairsIn(out.asBlock())
}

function queued(pairs, form, flushEvery) {
  const [queue, arena] = [new TextQueue(form), new Arena(1 << 20)]
  for (const [index, [key, value]] of pairs.entries()) {
    expect(queue.add(key, value ?? Number.NaN)).toBe(true)
    if (queue.isFull || index % flushEvery === 0) queue.emptyInto(arena)
  }
  queue.emptyInto(arena)
  return pairsIn(arena.asBlock())
}

const EDGES = [
  ...'\0\x01\x02\x7f\x80\xff\u0100\u0141\u07ff\u0800\u7fff\u8041\ud7ff\ue000\uffff\u{10000}\u{10ffff}',
]

/** Plain text of a length around the kernel's vectors, with up to three other characters anywhere in it. */
const text = fc
  .tuple(
    fc.constantFrom(0, 1, 2, 7, 8, 9, 14, 15, 16, 17, 31, 32, 33, 47, 48, 58),
    fc.array(fc.tuple(fc.nat(), fc.constantFrom(...EDGES)), { maxLength: 3 }),
  )
  .map(([length, others]) => {
    const chars = Array.from({ length }, (_, index) => String.fromCharCode(0x41 + index))
    for (const [at, char] of others) chars.splice(at % (length + 1), 0, char)
    return chars.join('')
  })

const number = fc.oneof(
  fc.double({ noNaN: true }),
  fc.integer(),
  fc.constantFrom(0, -0, 1, -1, 127, 128, 0.5, 2 ** 31 - 1, 2 ** 31, -(2 ** 31), -(2 ** 31) - 1, Infinity),
)

test.for([
  ['as usual', VALUE_AS_USUAL, fc.option(number, { nil: undefined })],
  ['as floats', VALUE_AS_FLOAT, number],
  ['in the key too', VALUE_IN_KEY_TOO, number],
])('with values %s, queued pairs get the bytes that they would one by one', ([, form, value]) => {
  const pairs = fc.array(fc.tuple(text, value), { minLength: 1, maxLength: 60, size: 'max' })
  const property = fc.property(pairs, fc.constantFrom(1, 3, 1000), (pairs, flushEvery) => {
    expect(shown(queued(pairs, form, flushEvery))).toBe(shown(model(pairs, form)))
  })
  fc.assert(property, often)
})

test.for(['', 'k', '\uffff'.repeat(64)])('a full queue of the key %j has room', (key) => {
  const pairs = Array.from({ length: 3000 }, () => [key, 0.5])
  expect(shown(queued(pairs, VALUE_IN_KEY_TOO, Infinity))).toBe(shown(model(pairs, VALUE_IN_KEY_TOO)))
})

test.for(['a', 'a long key, after which keys are joined'])(
  'after %j, half of a surrogate pair is declined and leaves no trace',
  (key) => {
    const [queue, arena] = [new TextQueue(VALUE_AS_USUAL), new Arena(1 << 20)]
    queue.add(key, 1)
    queue.emptyInto(arena)
    const taken = ['x\ud83d', '\ude00x', 'y'.repeat(65), key].map((one) => queue.add(one, 2))
    queue.emptyInto(arena)
    expect(taken).toEqual([false, false, false, true])
    const kept = [1, 2].map((value) => [key, value])
    expect(shown(pairsIn(arena.asBlock()))).toBe(shown(model(kept, VALUE_AS_USUAL)))
  },
)

test('queues of long keys that take turns, and release their strings at any time, keep their pairs apart', () => {
  const sides = ['left', 'right'].map((name) => ({
    pairs: Array.from({ length: 900 }, (_, index) => [`${name} side, key ${index}`, index]),
    queue: new TextQueue(VALUE_AS_USUAL),
    arena: new Arena(1 << 20),
  }))
  for (let start = 0; start < 900; start += 25) {
    for (const { pairs, queue, arena } of sides) {
      for (const [key, value] of pairs.slice(start, start + 25)) {
        queue.add(key, value)
        if (queue.isFull) queue.emptyInto(arena)
        if (value % 11 === 0) for (const side of sides) side.queue.releaseKeys()
      }
    }
  }
  for (const { pairs, queue, arena } of sides) {
    queue.emptyInto(arena)
    expect(shown(pairsIn(arena.asBlock()))).toBe(shown(model(pairs, VALUE_AS_USUAL)))
  }
})
