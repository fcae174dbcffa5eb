// The text of a `--lookup`: FILE [OPTIONS] as NAME on EXPR == NAME.FIELD.

import { homedir } from 'node:os'
import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { parseEncoding } from '../../base/units.js'
import { formatsWithFlag } from '../../formats/registry.js'
import { TIME_FLAGS } from '../../formats/time/flags.js'
import type { FormatOptions } from '../formats.js'
import { childrenOf, parseExpression, type SyntaxNode, unquoted, withoutParentheses } from '../plan/syntax.js'

const EXAMPLE = "'teams.csv as team on ip == team.address'"
const AS_NAME_ON = /\sas\s+(\S+)\s+on\s/i

export interface LookupOption {
  readonly name: string
  readonly from: string
  readonly recordSide: string
  readonly tableSide: string
  readonly encoding?: string
  /** The query's own are for its input, and say nothing of the table. */
  readonly formatOptions: FormatOptions
}

function refuse(problem: string): never {
  throw new UsageError(`--lookup: ${printable(problem)}.`)
}

export function parseLookup(text: string): LookupOption {
  const match = AS_NAME_ON.exec(text)
  if (!match) refuse(`it takes a table, its name and what to match, as in ${EXAMPLE}`)
  const [words, name] = match
  if (!/^[A-Za-z_$][\w$]*$/.test(name)) refuse(`the table's name must be a plain word, and ${name} is not`)
  const [path, ...flags] = text.slice(0, match.index).split(/\s(?=--[a-z])/)
  // The shell leaves a tilde within quotes alone.
  const from = unquoted(path.trim()).replace(/^~(?=[/\\])/, homedir)
  return { name, from, ...optionsIn(flags), ...sidesOf(text.slice(match.index + words.length), name) }
}

function optionsIn(words: readonly string[]): Pick<LookupOption, 'encoding' | 'formatOptions'> {
  const given = words.map((word) => {
    const [flag] = word.split(/[\s=]/, 1)
    return [flag, unquoted(word.slice(flag.length + 1).trim())]
  })
  const all: Record<string, string | undefined> = Object.fromEntries(given)
  const { '--format': format, '--regex': regex, '--encoding': encoding, ...flags } = all
  for (const [flag, value = ''] of Object.entries(flags)) {
    const declared = TIME_FLAGS[flag] ?? formatsWithFlag(flag)[0]?.flags?.[flag]
    if (!declared)
      refuse(`a table takes --format, --regex, --encoding and a format's options, but not ${flag}`)
    if (declared.choices && !declared.choices.includes(value))
      refuse(`${flag} takes ${declared.choices.join(' or ')}`)
  }
  return { encoding: encoding && parseEncoding(encoding), formatOptions: { format, regex, flags } }
}

function sidesOf(text: string, name: string): Pick<LookupOption, 'recordSide' | 'tableSide'> {
  const node = withoutParentheses(parseExpression('--lookup', text))
  if (node.type === 'LogicalExpression' && node.operator === '&&')
    refuse(
      `a table has one key. To match two fields, join them: \`\${a}|\${b}\` == \`\${${name}.a}|\${${name}.b}\``,
    )
  if (node.type !== 'BinaryExpression' || !['==', '==='].includes(node.operator))
    refuse(`after "on" come two values with == between them, as in ${EXAMPLE}`)
  const sides = [node.left, node.right]
  const at = sides.findIndex((side) => mentions(side, name))
  if (at < 0) refuse(`one side of == must be a field of the table, written as ${name}.FIELD`)
  if (sides.every((side) => mentions(side, name)))
    refuse(
      `both sides of == use ${name}. If the records have their own ${name}, call the table something else`,
    )
  const [tableSide, recordSide] = [sides[at], sides[1 - at]].map(({ start, end }) => text.slice(start, end))
  return { recordSide, tableSide }
}

function mentions(node: SyntaxNode, name: string): boolean {
  if (node.type === 'Identifier') return node.name === name
  const isNamedMember = node.type === 'MemberExpression' && !node.computed
  return (isNamedMember ? [node.object] : childrenOf(node)).some((child) => mentions(child, name))
}
