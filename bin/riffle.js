#!/usr/bin/env node
import { launch } from '../dist/lib/cli/launch.js'

await launch(process.argv.slice(2))
