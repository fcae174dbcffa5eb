// A Parquet file's footer, by another implementation than the writer's.

import { readFileSync } from 'node:fs'
import { parquetMetadata } from 'hyparquet'

export function footerOf(path) {
  return parquetMetadata(new Uint8Array(readFileSync(path)).buffer)
}

/** Of the leaves, by name. */
export function typesOf(path) {
  const leaves = footerOf(path).schema.filter(({ type }) => type)
  return Object.fromEntries(leaves.map((leaf) => [leaf.name, typeOf(leaf)]))
}

function typeOf({ type, logical_type: logical }) {
  if (logical?.type === 'DECIMAL') return `DECIMAL(${logical.precision},${logical.scale})`
  return logical?.unit ? `${logical.type}(${logical.unit})` : (logical?.type ?? type)
}
