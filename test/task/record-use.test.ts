// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are source code
import { expect, test } from 'vitest'
import { recordUseOf } from '../../dist/lib/task/record-use.js'

// From text, so that the test runner's transform does not touch the source.
const functionOf = (source) => new Function(`return ${source}`)()
const fieldsOf = (source) => recordUseOf(functionOf(source)).fields?.map((path) => path.join('/'))

test.each([
  ['(r, emit) => emit(r.path, r.bytes)', ['path', 'bytes']],
  ['r => f(r.a, r.a, r.user.id, r["user"].name, r["a.b"], r[0])', ['a', 'user/id', 'user/name', 'a.b', '0']],
  ['async function map(r) { await f(r?.user?.id, (r?.a).b) }', ['user/id', 'a/b']],
  ['({ map(r) { f(r.a) } }).map', ['a']],
  ['({ async "the map"(r) { f(r.a) } })["the map"]', ['a']],
  ['({ async(r) { f(r.a) } }).async', ['a']],
  ['({ a, b: c = 1, "d e": d, user: { id = 0 } = {} } = {}) => f(a)', ['a', 'b', 'd e', 'user/id']],
  ['(r) => { const { a } = r, { id } = r.user, b = r.b }', ['a', 'user/id', 'b']],
  ['(r) => list.forEach((x) => later(() => x + r.a))', ['a']],
  ['(r, emit, task, more = r.a) => f(more)', ['a']],
  ['(r) => f({ r: 1 }, x.r, x.arguments, "r", x[r.a], `${r.b}`)', ['a', 'b']],
  ['(r) => { r.a = r.b; delete r.c }', ['a', 'b', 'c']],
  ['(r, emit) => emit(1)', []],
  ['() => f()', []],
])('%s reads only some fields', (source, fields) => {
  expect(fieldsOf(source)).toEqual(fields)
})

test.each([
  '(r) => f(r.user.id, r.user)',
  '(r) => f(r.user, r.user.id)',
  '(r) => r.user.describe()',
  '(r) => r.user?.describe?.()',
  '(r) => (r?.user.describe)()',
  '(r) => r.user.tag`x`',
  '(r) => r.user[name]',
  '(r) => r.user.constructor.name',
  '(r) => "id" in r.user',
  '({ user: { id, ...rest } }) => 0',
  '({ user: { [name]: id } }) => 0',
  '({ user: [first] }) => 0',
  '({ user: {} }) => 0',
])('%s needs one field whole', (source) => {
  expect(fieldsOf(source)).toEqual(['user'])
})

test.each([
  '(r) => f(r.a, r)',
  '(r) => r',
  '(r) => r()',
  '(r) => ({ r })',
  '(r) => ({ ...r })',
  '(r) => ({ [r]: 1 })',
  '(r) => x[r]',
  '(r) => `${r}`',
  '(r) => (r ?? x).a',
  '(r) => { const same = r }',
  '(r) => { const { a, ...rest } = r }',
  '(r) => { const { a = r } = r }',
  '(r) => f(({ a } = r))',
  '(r) => { r = x; f(r.a) }',
  '(r) => { var { a: r } = x }',
  '(r) => list.map((r) => r.a)',
  '(r) => { for (const name in r) f(name) }',
  '(r) => class { a = r }',
  '(r) => r[name]',
  '(r) => r[`a${b}`]',
  '(r) => r[/a/]',
  '(r) => r["\\ud800"]',
  '(r) => "a" in r',
  '(r) => r.describe()',
  '(r) => (r?.describe)()',
  '(r) => r.tag`x`',
  '(r) => r.toString',
  '(r) => r.__proto__.a',
  '(r) => f(\\u0072)',
  '(r) => eval("r")',
  '(r, emit, task, same = r) => f(same)',
  '({ valueOf }) => 0',
  '({ a, ...rest }) => 0',
  '({ [name]: a }) => 0',
  '([a]) => 0',
  '(...args) => args[0].a',
  'function () { f(arguments[0]) }',
  'function ({ a }, b = arguments) {}',
  'function (r) { with (x) f(r.a) }',
  '((r) => r.a).bind(null)',
  'new Proxy((r) => r.a, {})',
  'Object.assign((r) => f(r), { toString: () => "(r) => r.a" })',
  'class { constructor(r) {} }',
  'console.log',
])('%s needs the whole record', (source) => {
  expect(recordUseOf(functionOf(source))).toEqual({ whyWhole: expect.any(String) })
})
