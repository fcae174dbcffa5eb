// What the engine calls to write a table: a survey of its rows, the schema that follows, and its files.

import type { Key } from '../../../bytes/keys.js'
import type { Struct } from '../../../formats/columns/declared-types.js'
import type { PairWriter, Sealer } from '../../format.js'
import { FileWriter } from './file-writer.js'
import { layoutIn } from './folder-columns.js'
import { schemaOf } from './inference.js'
import { pageCodecNamed } from './page-codecs.js'
import { namedRow, type Row, rowsFor } from './rows.js'
import { Shredder } from './shredder.js'
import type { Table } from './table.js'
import { addTally, Census, type Tally } from './tally.js'

export function sealerOf(table: Table): Sealer {
  const { schema, ifNone, rowOf = schema ? rowsFor(schema) : namedRow } = table
  const newCensus = () => new Census(table.columns ?? [], table.reading, table.textFields)

  /** Gives `take` the row of each pair, and at the end `ifNone` if there was no pair. */
  function feeding(take: (row: Row) => void) {
    let fallback = ifNone
    return {
      write(key: Key, value: unknown) {
        const row = rowOf(key, value)
        if (row) take(row)
        fallback = undefined
      },
      end: () => fallback && take(fallback),
    }
  }

  return {
    survey(where) {
      const shredder = schema && new Shredder(schema)
      const census = newCensus()
      const rows = feeding((row) => (shredder ? shredder.check(row) : census.add(row, where)))
      return {
        add: rows.write,
        findings() {
          rows.end()
          return census.tally
        },
      }
    },
    layoutOf: (findings) =>
      schema ?? schemaOf((findings as Tally[]).reduce(addTally, newCensus().tally), table),
    async opener(layout, compress) {
      const codec = await pageCodecNamed(compress)
      return (out, folder): PairWriter => {
        const file = new FileWriter(out, layoutIn(folder, schema ?? (layout as Struct)), codec)
        const rows = feeding((row) => file.add(row))
        return {
          write: rows.write,
          check: feeding((row) => file.check(row)).write,
          writeRow: (row) => file.add(row),
          end() {
            rows.end()
            file.end()
          },
        }
      }
    },
  }
}
