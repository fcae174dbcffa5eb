import fc from 'fast-check'
import { expect, test } from 'vitest'
import { JsonEnds } from '../../dist/lib/kernel/json-ends.js'

/** The commas of an array's elements, and where the search stops. */
function model(text) {
  const ends = []
  let [depth, inString, isEscaped] = [0, false, false]
  for (const [at, char] of [...text].entries()) {
    if (char === '"' && !isEscaped) inString = !inString
    isEscaped = char === '\\' && !isEscaped
    if (inString ? '\r\n'.includes(char) : ']}'.includes(char) && depth-- === 0) return { ends, stop: at }
    if (!inString && '[{'.includes(char)) depth++
    if (!inString && char === ',' && depth === 0) ends.push(at)
  }
  return { ends, stop: text.length }
}

function found(text, windowBytes, isInArray) {
  const [finder, ends] = [new JsonEnds(), []]
  let stop = 0
  for (let at = 0; at < text.length && stop === at; at += windowBytes) {
    finder.load(Buffer.from(text.slice(at, at + windowBytes)), at)
    stop = finder.find(at, isInArray, (end) => ends.push(end))
  }
  return { ends, stop }
}

test('finds the commas that a model does, in windows of any size', () => {
  const pieces = [
    '"',
    '\\',
    '\\\\',
    '\\"',
    ',',
    ',',
    '[',
    '{',
    '{}',
    '[,]',
    '}',
    '",\n"',
    '"],"',
    'x'.repeat(29),
  ]
  const text = fc
    .array(fc.constantFrom(...pieces), { maxLength: 60, size: 'max' })
    .map((some) => some.join(''))
  const property = fc.property(text, fc.constantFrom(1, 2, 63, 64, 65, 1000), (given, windowBytes) => {
    expect(found(given, windowBytes, true)).toEqual(model(given))
  })
  fc.assert(property, { seed: 1, numRuns: 2000 })
})

test('goes from object to object, and stops before anything else', () => {
  expect(found('{"a":"}"}{}\n {"b":[{}]} [1]{}', 1000, false)).toEqual({ ends: [9, 11, 23], stop: 23 })
})
