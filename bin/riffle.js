#!/usr/bin/env node
import { startSupervisorEarly } from '../dist/lib/workers/supervisor-process.js'

if (['run', 'query', 'sort', 'streaming'].includes(process.argv[2])) startSupervisorEarly()
await import('../dist/lib/cli/main.js')
