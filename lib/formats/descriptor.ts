// What `riffle query`, its `--help` and `read()` know about a format. A job needs only the format's factory.

import type { InputFormat } from '../input/format.js'

/** A `string`, `level` or `number` field is in every record. A `date` may be absent, and `any` may be anything. */
export type FieldType = 'string' | 'level' | 'number' | 'date' | 'any'

/**
 * What a record is:
 * - `line`: a string.
 * - `object`: an object of typed values, perhaps nested.
 * - `text`: a flat object of strings, which a query converts to numbers and times as it uses them.
 * - `table`: a row of `csv()` or `tsv()`, which a query reads through its own `columns()`.
 */
export type RecordShape = 'line' | 'object' | 'text' | 'table'

/** The kinds of evidence that a file is in a format, strongest first. */
export const EVIDENCE = ['signature', 'most lines', 'extension', 'structure', 'weak'] as const
export type Evidence = (typeof EVIDENCE)[number]

/** The start of a text file, decompressed and decoded. */
export interface FileHead {
  readonly name: string
  /** Up to 100 lines, joined by LF. */
  readonly text: string
  /** Those of them that are not blank. There is at least one. */
  readonly lines: readonly string[]
  /** `most lines` if `parse` accepts half of them, `weak` if a fifth. It refuses one by a falsy result, or throws. */
  tryLines(parse: (line: string) => unknown): Evidence | undefined
}

/** An option of `riffle query`. Several formats may declare the same one. */
export interface FormatFlag {
  /** As in `<n>`. Absent for a switch. */
  readonly value?: string
  readonly choices?: readonly string[]
  readonly help: string
  /** Whether giving it selects this format, when there is no `--format`. */
  readonly selects?: boolean
}

/** A query's options for a format. `read()` passes none. */
export interface FormatRequest {
  /** The flags that were given, by name. A switch has the empty string. */
  readonly flags: Readonly<Record<string, string | undefined>>
  readonly timeZone?: string
}

/** A format whose factory takes `Args`. */
export interface FormatDescriptor<Args extends unknown[] = unknown[]> {
  /** What `--format` takes. */
  readonly name: string
  /** One line for `--help`. */
  readonly summary: string
  /** A small file in this format, on which the registry's tests run. */
  readonly example?: string
  readonly shape: RecordShape
  /** The fields in order, if the format fixes them. Otherwise a query finds them in the data. */
  readonly fields?:
    | Readonly<Record<string, FieldType>>
    | ((request: FormatRequest) => ReadonlyMap<string, FieldType>)
  /** Whether its lines mean nothing without a header, although it is no table. */
  readonly needsHeader?: boolean
  /** By name, as in `--skip-lines`. */
  readonly flags?: Readonly<Record<string, FormatFlag>>
  /** The factory's arguments. They are printed in a query's job, so they must be plain data or RegExps. */
  args(request: FormatRequest): [...Args]

  /** In lower case, with the dot. They count as `extension` evidence, and `read()` takes them as its default. */
  readonly extensions?: readonly string[]
  /** The first bytes of a binary format, in Latin-1, or a test of them. They settle the format before any text is read. */
  readonly magic?: string | ((start: Buffer) => boolean)
  /** The format with the strongest evidence wins. A tie is reported to the user as ambiguous. */
  recognise?(head: FileHead): Evidence | undefined
  /** The most that `recognise` can give. It is not called once another format has given more. */
  readonly strongest?: Evidence
  /** The formats that this is a special case of, and so beats in a tie. */
  readonly refines?: readonly string[]
  /** Whether it can read a file that was recognised as the format `name`, so that the two may be in one query. */
  alsoReads?(head: FileHead, name: string): boolean
  /** Which of the first records' fields a query means by `time`, if none has that name. */
  timeField?(names: readonly string[]): string | undefined
}

/** A descriptor, bound to its factory. */
export interface DescribedFormat extends FormatDescriptor {
  open(request: FormatRequest): InputFormat
}

/** By factory. */
export const descriptors = new Map<unknown, DescribedFormat[]>()

/** Gives a factory a descriptor, or one for each name that it goes by. */
export function describeFormat<Args extends unknown[]>(
  factory: (...args: Args) => InputFormat,
  ...variants: FormatDescriptor<Args>[]
): void {
  descriptors.set(
    factory,
    variants.map((variant) => ({ ...variant, open: (request) => factory(...variant.args(request)) })),
  )
}
