import { columnNamed } from './header.js'
import type { TableLayout } from './layout.js'
import type { CsvSettings } from './options.js'
import { hintsOf } from './records.js'
import { type Notation, notationOf } from './types.js'

/** One file's columns, by the names that a query may use for them. */
export class TableHeader {
  private readonly notations = new Map<string, Notation>()

  constructor(
    private readonly layout: TableLayout,
    private readonly settings: CsvSettings,
  ) {}

  /** In the file's order, which a record's keys lose if some are numerals. */
  get names(): readonly string[] {
    return this.layout.names ?? []
  }

  /** The name as the file spells it. */
  spelling(name: string): string | undefined {
    const { names } = this
    return names[columnNamed(name, names)]
  }

  /** How the column's first values write numbers and dates. */
  notation(name: string): Notation {
    const { layout, settings, notations } = this
    const notation =
      notations.get(name) ?? notationOf(hintsOf(layout, settings, columnNamed(name, layout.names ?? [])))
    notations.set(name, notation)
    return notation
  }
}
