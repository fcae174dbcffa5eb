// How the lines of a format are laid out, as data, and as the program that the kernel scans them by.
// Columns count from 1. Column 0 is the line itself, and stands for a field that is not wanted.

import {
  APP_LOG_SYNTAX,
  CONTAINER_SYNTAX,
  JSON_SYNTAX,
  JSON_WITHOUT_ARRAYS_SYNTAX,
  LOGFMT_SYNTAX,
  MAX_ITEM_PARTS,
  PLAIN_SYNTAX,
  TABLE_SYNTAX,
  TEMPLATE_SYNTAX,
} from './constants.js'

/** A key whose value goes to `column`, within the object in column `parent`. */
export interface WantedKey {
  readonly parent: number
  readonly name: string
  readonly column: number
}

/** The column of a key at the top level, or 0. */
export function columnOfKey(keys: readonly WantedKey[], name: string): number {
  return keys.find((key) => key.parent === 0 && key.name === name)?.column ?? 0
}

/** A value in a template, and the fixed text around it. The numbers are those of constants.ts. */
export interface TemplateItem {
  readonly before: string
  readonly kind: number
  /** The ASCII character at which the value ends. */
  readonly stop: string
  readonly ending: number
  /** For ENDS_AT_CLOSER: what must follow the value. */
  readonly closer: string
  readonly isList: boolean
  readonly isOptional: boolean
  /** One for each part of the value. */
  readonly columns: readonly number[]
}

export type JsonKind = 'json' | 'json without arrays'

export interface AppSyntax {
  readonly kind: 'app'
  readonly timeColumn: number
  readonly zoneNames: readonly string[]
  readonly levelColumn: number
  readonly messageColumn: number
  /** Each word that may name a level, with that level if it is sure to. */
  readonly levels: readonly (readonly [word: string, level: string])[]
}

/** The names are those that the file's path gives. */
export interface ContainerSyntax {
  readonly kind: 'container'
  readonly keys: readonly WantedKey[]
  /** For a message that is plain text. */
  readonly text: AppSyntax
  readonly isRuntimeFile: boolean
  readonly dockerTimeAsText: boolean
  readonly container?: string
  readonly pod?: string
  readonly namespace?: string
}

export type LineSyntax =
  | { readonly kind: 'plain'; readonly timeColumn: number; readonly zoneNames: readonly string[] }
  | ContainerSyntax
  | { readonly kind: JsonKind | 'logfmt'; readonly keys: readonly WantedKey[] }
  | AppSyntax
  | { readonly kind: 'template'; readonly escaping: number; readonly items: readonly TemplateItem[] }
  | {
      readonly kind: 'table'
      readonly separator: string
      readonly quotes: boolean
      readonly padded: boolean
      /** One for each field of a row. */
      readonly columns: readonly number[]
      /** How many fields a row may have, if the others are empty. */
      readonly maxWidth: number
      /** A row whose first field is this is declined, since it may repeat the header. */
      readonly firstName: string
    }

export const SYNTAX_CODES = {
  plain: PLAIN_SYNTAX,
  app: APP_LOG_SYNTAX,
  json: JSON_SYNTAX,
  'json without arrays': JSON_WITHOUT_ARRAYS_SYNTAX,
  logfmt: LOGFMT_SYNTAX,
  container: CONTAINER_SYNTAX,
  table: TABLE_SYNTAX,
  template: TEMPLATE_SYNTAX,
}

const WORD_BYTES = 4

/** A text takes two words: the address of its bytes, and their length. */
type Operand = number | boolean | string

const bytesOf = (operands: readonly Operand[]) =>
  WORD_BYTES * (operands.length + operands.filter((one) => typeof one === 'string').length)

/** The program of a syntax, for the address `at`. Its texts follow its words. */
export function programOf(syntax: LineSyntax, at: number): Buffer {
  const operands = operandsOf(syntax, at)
  const texts: Buffer[] = []
  let textAt = at + bytesOf(operands)
  const words = operands.flatMap((operand) => {
    if (typeof operand !== 'string') return Number(operand)
    const { length } = texts[texts.push(Buffer.from(operand)) - 1]
    textAt += length
    return [textAt - length, length]
  })
  return Buffer.concat([new Uint8Array(Uint32Array.from(words).buffer), ...texts])
}

function operandsOf(syntax: LineSyntax, at: number): Operand[] {
  switch (syntax.kind) {
    case 'plain':
      return [syntax.timeColumn, listOf(syntax.zoneNames, WORD_BYTES)]
    case 'app': {
      const { levelColumn, messageColumn, levels } = syntax
      const lists = [0, 1].map((part) =>
        listOf(
          levels.map((pair) => pair[part]),
          2 * WORD_BYTES,
        ),
      )
      return [...operandsOf({ ...syntax, kind: 'plain' }, at), levelColumn, messageColumn, ...lists]
    }
    case 'table': {
      const { separator, quotes, padded, columns, maxWidth, firstName } = syntax
      return [separator.charCodeAt(0), quotes, padded, columns.length, maxWidth, firstName, ...columns]
    }
    case 'template':
      return [syntax.escaping, syntax.items.length, ...syntax.items.flatMap(itemOperands)]
    case 'container':
      return containerOperands(syntax, at)
    default:
      return keyOperands(syntax.keys, at)
  }
}

const listOf = (words: readonly string[], width: number) =>
  words.map((word) => word.padEnd(width, '\0').slice(0, width)).join('')

function itemOperands({ before, closer, kind, stop, ending, isList, isOptional, columns }: TemplateItem) {
  const parts = Array.from({ length: MAX_ITEM_PARTS }, (_, part) => columns[part] ?? 0)
  return [before, closer, kind, stop.charCodeAt(0), ending, isList, isOptional, ...parts]
}

/** kernel/fields/container.ts has their layout. */
function containerOperands(syntax: ContainerSyntax, at: number): Operand[] {
  const { keys, isRuntimeFile, dockerTimeAsText, container = '', pod = '', namespace = '' } = syntax
  const columns = ['time', 'stream', 'log', 'message', 'container', 'pod', 'namespace'].map((name) =>
    columnOfKey(keys, name),
  )
  const head = [isRuntimeFile, dockerTimeAsText, ...columns, container, pod, namespace]
  const text = operandsOf(syntax.text, at)
  const keysAt = at + bytesOf(head) + WORD_BYTES + bytesOf(text)
  return [...head, keysAt, ...text, ...keyOperands(keys, keysAt)]
}

/** A list for each parent, the line's first. kernel/fields/keys.ts has their layout. */
function keyOperands(keys: readonly WantedKey[], at: number): Operand[] {
  const lists = new Map<number, WantedKey[]>([[0, []]])
  for (const key of keys) lists.set(key.parent, [...(lists.get(key.parent) ?? []), key])
  const addresses = new Map<number, number>()
  let next = at
  for (const [parent, { length }] of lists) {
    addresses.set(parent, next)
    next += WORD_BYTES * (2 + 4 * length)
  }
  return [...lists.values()].flatMap((list) => [
    list.reduce((lengths, { name }) => lengths | (1 << Buffer.byteLength(name)), 0),
    list.length,
    ...list.flatMap(({ name, column }) => [name, column, addresses.get(column) ?? 0]),
  ])
}
