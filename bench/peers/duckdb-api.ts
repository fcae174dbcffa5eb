// DuckDB's Node API. It is installed in the cache, where the compiler does not look.
import { createRequire } from 'node:module'
import { cachePath } from '../paths.js'

/** The part of it that is used here. */
interface Connection {
  run(sql: string): Promise<unknown>
  runAndReadAll(sql: string): Promise<{ getRows(): unknown[][] }>
}

export const literal = (text: string) => `'${text.replaceAll("'", "''")}'`

/** Opens a database in memory. */
export async function connect(settings: Record<string, string> = {}): Promise<Connection> {
  const { DuckDBInstance } = createRequire(cachePath('peers', 'duckdb', 'package.json'))('@duckdb/node-api')
  return (await DuckDBInstance.create(':memory:', settings)).connect()
}
