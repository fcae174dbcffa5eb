// Walks every type that can be reached from a public name, to find where a user would be handed `any`.

import { join } from 'node:path'
import { API, SignatureKind, SymbolFlags, TypeFlags } from 'typescript/sync'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../support/sandbox.js'

function placesOfAny() {
  const api = new API({ cwd: ROOT })
  onTestFinished(() => api.close())
  const config = join(ROOT, 'test/types/tsconfig.json')
  const { checker } = api.createSnapshot({ openProjects: [config] }).getConfiguredProject(config)
  const isOurs = (symbol) => symbol.declarations.some(({ path }) => /\/dist\/(lib|codecs)\//.test(path))
  const found = new Set()
  const seen = new Set()
  const pending = []

  function visitSignature(signature, place) {
    for (const parameter of signature.getParameters())
      pending.push([checker.getTypeOfSymbol(parameter), `${place}(${parameter.name})`])
    pending.push([checker.getReturnTypeOfSignature(signature), `${place}()`])
  }

  function visit(type, place) {
    if (type.flags & TypeFlags.Any) return found.add(place)
    if (seen.has(type.id)) return
    seen.add(type.id)
    if (type.flags & TypeFlags.UnionOrIntersection)
      pending.push(...type.getTypes().map((one) => [one, place]))
    if (!(type.flags & TypeFlags.Object)) return
    const symbol = type.getSymbol()
    const isForeign = symbol && !isOurs(symbol)
    if (type.isTypeReference()) {
      // Of an iterator, only what it yields. And a generic type of ours is walked once, as it is declared.
      const given = checker
        .getTypeArguments(type)
        .slice(0, /Itera|Generator/.test(symbol?.name) ? 1 : undefined)
      pending.push(...given.map((one) => [one, place]))
      if (type.getTarget().id !== type.id)
        return isForeign || pending.push([type.getTarget(), symbol?.name ?? place])
    }
    if (isForeign && symbol.name !== '__type') return
    for (const member of checker.getPropertiesOfType(type))
      if (isOurs(member) && !isPrivate(member))
        pending.push([checker.getTypeOfSymbol(member), `${place}.${member.name}`])
    for (const { valueType } of checker.getIndexInfosOfType(type)) pending.push([valueType, `${place}[]`])
    for (const kind of [SignatureKind.Call, SignatureKind.Construct])
      for (const signature of checker.getSignaturesOfType(type, kind)) visitSignature(signature, place)
  }

  const index = checker.getSymbolOfSourceFile(join(ROOT, 'dist/lib/index.d.ts'))
  for (const alias of checker.getExportsOfModule(index)) {
    if (alias.name === 'queryKit') continue // only printed queries use it, and they are JavaScript
    const symbol = checker.getAliasedSymbol(alias)
    if (symbol.flags & SymbolFlags.Type) pending.push([checker.getDeclaredTypeOfSymbol(symbol), alias.name])
    if (symbol.flags & SymbolFlags.Value) pending.push([checker.getTypeOfSymbol(symbol), alias.name])
  }
  for (const [type, place] of pending) visit(type, place)
  return [...found].sort()
}

const isPrivate = (member) => /^private /.test(member.declarations[0].resolve().getText())

const UNKNOWABLE = {
  "a container's message may have any fields": /^ContainerRecord\[\]$/,
  'a named output takes any pairs': /^(Task|MapReduceOptions)\.output\(\)\((key|value)\)$/,
  'a defined job keeps the types of only its records and its pairs': /^DefinedJob(\[\]|\.reduce\(\w+\))?$/,
  'the last overload is for a definition that has no types': /^mapReduce\(\)$/,
  "these are in Node's own types": /^(write\(target\)|MapReduceStream\.compose\(stream\)\(source\))$/,
}

test('a public name gives any only where the type cannot be known', () => {
  const places = placesOfAny()
  const excuses = Object.values(UNKNOWABLE)
  expect(places.filter((place) => !excuses.some((excuse) => excuse.test(place)))).toEqual([])
  expect(excuses.filter((excuse) => !places.some((place) => excuse.test(place)))).toEqual([])
})
