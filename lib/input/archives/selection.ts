// Which paths inside an archive are wanted: those that the same glob would find in a folder.

import { expandBraces } from '../braces.js'
import { ANY_FOLDERS, type GlobPart, parseGlob } from '../glob.js'
import type { HidingRule } from '../hidden-names.js'

/** Where macOS's zip puts resource forks. */
const MAC_FOLDER = '__MACOSX'

/** The parts of a path, as an archive may spell it: `./a//b` or `/a/b`. */
export function partsOf(path: string): string[] {
  return path.split('/').filter((part) => part !== '' && part !== '.')
}

/** A place in an archive's folders, and what is left to match below it. */
export class Selection {
  private constructor(
    private readonly rests: readonly (readonly GlobPart[])[],
    private readonly hides: HidingRule,
  ) {}

  /** An empty glob selects the whole archive. A name is taken as it is, as well as for a glob. */
  static of(glob: string, hides: HidingRule): Selection {
    const literal = (path: string) => partsOf(path).map((text) => ({ text }))
    const globs = expandBraces(glob).map((word) => {
      const { base, parts } = parseGlob(word)
      return [...literal(base), ...parts.filter(({ text }) => text !== '' && text !== '.')]
    })
    return new Selection([literal(glob), ...globs], hides)
  }

  /** Whether a file at this place is wanted. */
  get isWanted(): boolean {
    return this.rests.some((rest) => rest.every((part) => part === ANY_FOLDERS))
  }

  /** Whether anything at or below this place could be. */
  get isOpen(): boolean {
    return this.rests.length > 0
  }

  below(path: string): Selection {
    let { rests } = this
    for (const name of partsOf(path)) rests = rests.flatMap((rest) => this.after(name, rest))
    return new Selection(rests, this.hides)
  }

  private after(name: string, rest: readonly GlobPart[]): (readonly GlobPart[])[] {
    const [part] = rest
    const isShown = name === '..' || (name !== MAC_FOLDER && !this.hides(name, part?.text))
    if (!part) return isShown ? [rest] : []
    if (part === ANY_FOLDERS) return [...(isShown ? [rest] : []), ...this.after(name, rest.slice(1))]
    const matches = part.pattern ? isShown && part.pattern.test(name) : part.text === name
    return matches ? [rest.slice(1)] : []
  }
}
