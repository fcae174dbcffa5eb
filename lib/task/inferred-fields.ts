// Has a format build only the fields that a job's `map` can see, if it offers to.

import { offerOf } from '../formats/columns/offers.js'
import type { InputFields } from './status.js'
import type { Step, StepInput } from './step.js'

/** The step with such readers, and what was decided for each input that had the choice. */
export async function inferFields(step: Step): Promise<{ step: Step; inputFields: InputFields[] }> {
  const inputFields: InputFields[] = []
  async function narrowed(input: StepInput): Promise<StepInput> {
    const { name, format, map } = input
    const offer = offerOf(format)
    // A copy of a class's instance would lack its methods.
    if (!map || !offer?.partial || Object.getPrototypeOf(format) !== Object.prototype) return input
    // The parser takes some milliseconds to load, which other jobs are spared.
    const use = (await import('./record-use.js')).recordUseOf(map)
    inputFields.push({ input: name, format: format.name, ...use })
    return 'fields' in use ? { ...input, format: { ...format, read: offer.partial(use.fields) } } : input
  }
  const inputs: StepInput[] = []
  for (const input of step.inputs) inputs.push(await narrowed(input))
  return { step: { ...step, inputs }, inputFields }
}
