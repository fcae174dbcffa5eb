// Conditions that every record a query keeps must meet, as plain data. A format that keeps statistics can rule out
// whole blocks by them. The query still tests each record that it is given.

export type Relation = '<' | '<=' | '==' | '>=' | '>'

export type RowTest =
  | { readonly all: readonly RowTest[] }
  | { readonly any: readonly RowTest[] }
  | { readonly field: string; readonly is: Relation; readonly number: number | bigint }
  /** In milliseconds since 1970. */
  | { readonly field: string; readonly is: Relation; readonly time: number }
  | { readonly field: string; readonly is: 'equals' | 'startsWith'; readonly text: string }
  /** The first of these fields that a record has is a time in `[from, to)`. */
  | { readonly firstOf: readonly string[]; readonly from: number; readonly to: number }
