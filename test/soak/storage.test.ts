import { expect, test } from 'vitest'
import { allFaults, expectSurvival } from '../faults/sweep.js'

test('each storage operation of a job fails in turn, in each way that it can', async () => {
  const faults = await allFaults()
  expect(faults.length).toBeGreaterThan(150)
  const failures = []
  const lane = async () => {
    for (let fault = faults.shift(); fault; fault = faults.shift())
      await expectSurvival(fault).catch((error) => failures.push(error.message))
  }
  await Promise.all([lane(), lane()])
  expect(failures).toEqual([])
})
