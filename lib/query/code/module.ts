// The names that a job's code uses, noted as it is generated, and the lines that bring them in.

import * as formats from '../../formats/built-in.js'
import type { TimeOptions } from '../../formats/time/reader.js'
import { type KitName, queryKit } from '../runtime/kit.js'
import { callCode } from './literals.js'

const list = (names: Set<string>) => [...names].sort().join(', ')

export class Module {
  private readonly imports = new Set(['queryKit'])
  private readonly kitNames = new Set<KitName>()
  private readonly constants: string[] = []

  /** A public name. */
  imported(name: string): string {
    this.imports.add(name)
    return name
  }

  kit(name: KitName): string {
    this.kitNames.add(name)
    return name
  }

  /** A name for a value that is made once, before any record. */
  constant(stem: string, code: string): string {
    const name = `${stem}${this.constants.length + 1}`
    this.constants.push(`const ${name} = ${code}`)
    return name
  }

  source(body: string, times: TimeOptions): string {
    return `import { ${list(this.imports)} } from 'riffle-mr'\n\n${this.declarations(times)}\n\n${body}\n`
  }

  /** The value, in this process, of code that imports nothing but the kit and formats. */
  evaluate(code: string, times: TimeOptions): unknown {
    const body = `'use strict'\nconst { ${list(this.imports)} } = engine\n${this.declarations(times)}\nreturn ${code}`
    return new Function('engine', body)({ ...formats, queryKit })
  }

  private declarations({ timeZone, dateOrder, year }: TimeOptions): string {
    const kitArgs = [timeZone, dateOrder, year]
    const given = kitArgs.slice(0, kitArgs.findLastIndex((argument) => argument !== undefined) + 1)
    const kit = `const { ${list(this.kitNames)} } = ${callCode('queryKit', ...given)}`
    return [kit, ...this.constants].join('\n')
  }
}
