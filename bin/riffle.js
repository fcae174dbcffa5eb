#!/usr/bin/env node
import { kernelFlags } from '../dist/lib/workers/address-space.js'
import { namesSmallInput } from '../dist/lib/workers/small-input.js'
import { startSupervisorEarly } from '../dist/lib/workers/supervisor-process.js'

const command = process.argv[2]
// These two read records in this process too, and not only in the workers'.
const flags = ['query', 'check'].includes(command) ? kernelFlags() : []

if (flags.some((flag) => !process.execArgv.includes(flag))) {
  await (await import('../dist/lib/cli/relaunch.js')).relaunch(flags)
} else {
  if (['run', 'sort', 'streaming'].includes(command)) startSupervisorEarly()
  if (command === 'query' && !namesSmallInput(process.argv.slice(3))) startSupervisorEarly(false)
  await import('../dist/lib/cli/main.js')
}
