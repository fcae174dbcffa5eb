// The types of a file that is stored by column, as plain JSON: those that one declares, and those to be written.

export const SIMPLE_KINDS = [
  'boolean',
  'int32',
  'int64',
  'float',
  'double',
  'string',
  'json',
  'binary',
  'date',
] as const

export const MAX_DECIMAL_DIGITS = 38

export type Scalar = (
  | { readonly kind: (typeof SIMPLE_KINDS)[number] }
  | { readonly kind: 'timestamp'; readonly digits: number }
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
) & {
  /** For writing: whether its values come as text, or for a string, whether other values are to become text. */
  readonly converts?: boolean
}

export interface Struct {
  readonly kind: 'struct'
  readonly fields: readonly (readonly [name: string, type: Type])[]
}

export type Type =
  | Scalar
  | Struct
  | { readonly kind: 'list'; readonly element: Type }
  | { readonly kind: 'map'; readonly key: Type; readonly value: Type }

export const isScalar = (type: Type): type is Scalar => !['struct', 'list', 'map'].includes(type.kind)

/** A type for the values of both, if there is one. A struct leaves out the fields that have none. */
export function bothOf(a?: Type, b?: Type): Type | undefined {
  if (a?.kind === 'decimal' && b?.kind === 'decimal') {
    const scale = Math.max(a.scale, b.scale)
    return {
      kind: 'decimal',
      scale,
      precision: scale + Math.max(a.precision - a.scale, b.precision - b.scale),
    }
  }
  if (a?.kind !== 'struct' || b?.kind !== 'struct')
    return JSON.stringify(a) === JSON.stringify(b) ? a : undefined
  return { kind: 'struct', fields: [...agreedTypes([a.fields, b.fields])] }
}

/** By name, the types that suit all who have that name. */
export function agreedTypes(lists: Iterable<readonly [string, Type | undefined]>[]): Map<string, Type> {
  const types = new Map<string, Type | undefined>()
  for (const list of lists)
    for (const [name, type] of list) types.set(name, types.has(name) ? bothOf(types.get(name), type) : type)
  return new Map([...types].flatMap(([name, type]) => (type ? [[name, type]] : [])))
}
