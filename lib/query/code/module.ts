// The names that a job's code uses, noted as it is generated, and the lines that bring them in.

import type { KitName } from '../runtime/kit.js'
import { callCode } from './literals.js'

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

  /** `kitArgs` are those of `queryKit`. */
  source(body: string, ...kitArgs: unknown[]): string {
    const list = (names: Set<string>) => [...names].sort().join(', ')
    const given = kitArgs.slice(0, kitArgs.findLastIndex((argument) => argument !== undefined) + 1)
    const kit = `const { ${list(this.kitNames)} } = ${callCode('queryKit', ...given)}`
    return `import { ${list(this.imports)} } from 'riffle-mr'\n\n${[kit, ...this.constants].join('\n')}\n\n${body}\n`
  }
}
