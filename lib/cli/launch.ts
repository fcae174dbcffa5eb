// What the command does before it loads anything else.

import { RUNTIME_PROBLEM } from '../base/platform.js'
import { kernelFlags } from '../workers/address-space.js'
import { namesSmallInput } from '../workers/small-input.js'
import { startSupervisorEarly } from '../workers/supervisor-process.js'

export async function launch([command, ...args]: readonly string[]): Promise<void> {
  if (RUNTIME_PROBLEM) {
    process.stderr.write(`riffle: ${RUNTIME_PROBLEM}\n`)
    process.exitCode = 2
    return
  }
  // These two read records in this process too, and not only in the workers'.
  const flags = ['query', 'check'].includes(command) ? kernelFlags() : []
  if (flags.some((flag) => !process.execArgv.includes(flag)))
    return (await import('./relaunch.js')).relaunch(flags)
  if (['run', 'sort', 'streaming'].includes(command)) startSupervisorEarly({ needsTls: true })
  if (command === 'query' && !namesSmallInput(args))
    startSupervisorEarly({ needsTls: args.some((word) => word.includes('://')) })
  await (await import('./main.js')).main()
}
