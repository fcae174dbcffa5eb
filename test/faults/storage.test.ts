import fc from 'fast-check'
import { test } from 'vitest'
import { SEEDED } from '../support/arbitraries.js'
import { allFaults, expectSurvival } from './sweep.js'

test('a seeded choice of storage faults, one of each kind; the soak test tries them all', async () => {
  const faults = await allFaults()
  for (const kind of ['EIO', 'ENOSPC', 'short', 'flip']) {
    const ofKind = fc.constantFrom(...faults.filter((fault) => fault.kind === kind))
    await expectSurvival(fc.sample(ofKind, { ...SEEDED, numRuns: 1 })[0])
  }
  const betweenRenames = faults.find(
    ({ kind, operation, path }) => kind === 'kill' && operation === 'rename' && path.endsWith('/new'),
  )
  await expectSurvival(betweenRenames)
})
