import { expect, test } from 'vitest'
import { followModel, SUBJECTS } from './model.js'

test.each(['lines', 'delimited', 'csv', 'mapOnly'].map((name, seed) => [name, seed + 1] as const))(
  '%s: after any change to the files, --state gives what a fresh run gives',
  async (name, seed) => {
    expect(await followModel(SUBJECTS[name], seed, 6)).toBeGreaterThan(0)
  },
)
