import { expect, test } from 'vitest'
import { differenceOf } from '../../bench/query/random-check.js'

test.each([
  ['12.50', '12.5', false, true],
  ['100.00', '100', false, true],
  ['100', '1', false, false],
  ['9007199254740993', '9007199254740992', false, false],
  ['0.30000000000000004', '0.3', false, false],
  ['0.30000000000000004', '0.3', true, true],
  ['0.31', '0.3', true, false],
  ['', '0', true, false],
  ['NaN', '0', true, false],
])('%j and %j, rounded %s: the same is %s', (ours, theirs, isRounded, isSame) => {
  expect(differenceOf([[ours]], [[theirs]], [isRounded]) === undefined).toBe(isSame)
})

test('a missing row is a difference', () => {
  expect(differenceOf([['a']], [['a'], ['b']], [false])).toBe('row 2 is [], but DuckDB\'s is ["b"]')
})
