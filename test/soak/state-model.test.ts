// The model test of test/state, at length. RIFFLE_SEED picks other histories.

import { expect, test } from 'vitest'
import { followModel, SUBJECTS } from '../state/model.js'

const FIRST_SEED = Number(process.env.RIFFLE_SEED ?? 100)
const HISTORIES = process.env.RIFFLE_SOAK === 'short' ? 1 : 10
const STEPS = 30

test.each(Object.keys(SUBJECTS).map((name, index) => [name, FIRST_SEED + index * HISTORIES] as const))(
  '%s: after any change to the files, --state gives what a fresh run gives',
  async (name, seed) => {
    let reused = 0
    for (let history = 0; history < HISTORIES; history++)
      reused += await followModel(SUBJECTS[name], seed + history, STEPS)
    expect(reused).toBeGreaterThan(0)
  },
)
