import { expect, test } from 'vitest'
import { hashPartition } from '../../dist/lib/index.js'
import vectors from '../fixtures/hash-partition.json' with { type: 'json' }

test("hashPartition gives Hadoop's partition for every string", () => {
  const ours = vectors.map(({ key }) => ({
    1: hashPartition(key, 1),
    3: hashPartition(key, 3),
    7: hashPartition(key, 7),
  }))
  expect(ours).toEqual(vectors.map(({ partition }) => partition))
})
