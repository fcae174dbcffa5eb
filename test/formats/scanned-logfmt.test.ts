import { expect, test } from 'vitest'
import { logfmt } from '../../dist/lib/formats/logfmt.js'
import { choicesOf, expectScansAgree, slowLines, withDamaged } from './scan-support.js'

const NAMES = ['a', 'b', 'a.b', 'é', 'a b', '__proto__', 'a_key_that_is_longer_than_two_vectors']
const ORDINARY = [
  'a=1 b=two',
  '  b="two words"\ta= z=1 ',
  'a b="" a.b=x=y"z',
  '"a b"=1 "a"="x y" "b="= "é"=2',
  'a=first a="second" a',
  String.raw`a="\"q\" \\ \n \u00e9\ud83d\ude00" z="\d" b=C:\dir`,
  'é=日本語 __proto__=1 a="x"b=2',
  'a_key_that_is_longer_than_two_vectors="and a value that is longer than that, too"',
]
const ODD = [String.raw`a="\d"`, String.raw`"\u0061"=1`, '""=1', 'a=1 "b"', 'no pair', 'a="open']
const PIECES = [...'ab="\\ \tué\0\xa0\r', '\\"', '\\u00', '\\ud83d', ' a=', ' b="']

test('the kernel reads ordinary lines by itself, and leaves odd ones', async () => {
  expect(await slowLines(logfmt(), NAMES, [...ORDINARY, ...ODD].join('\n'))).toEqual(ODD)
})

test('it agrees with the parser on damaged lines', () =>
  expectScansAgree(logfmt(), withDamaged([...ORDINARY, ...ODD], PIECES).join('\n'), choicesOf(NAMES)))
