// Finds the files that a query's --where rules out by their paths, before any is opened.
//
// A record's own field hides its path's. So a field skips nothing if the first records beside it have their own,
// and the job fails if it meets a later one that contradicts its path.

import { RiffleError } from '../base/errors.js'
import { formatCount, plural, printable } from '../base/text.js'
import { columnNamed } from '../formats/csv/header.js'
import type { InputFile } from '../input/split.js'
import { fileFilterOf } from './code/job-source.js'
import { fieldsFound } from './field-search.js'
import type { QueryFormat } from './formats.js'
import { type FileCondition, fileConditionsIn } from './plan/file-tests.js'
import type { Plan } from './plan/plan.js'
import { planOf, type QueryOptions } from './plan/query.js'
import type { Preview } from './preview.js'
import { FILE_FIELD, pathValuesOf } from './runtime/path-values.js'

/** The files of a query, divided by some conditions. */
export class Selection {
  /** None if they skip no file. */
  readonly conditions: readonly FileCondition[] = []
  readonly kept: Preview
  readonly skipped: Preview

  /** The fields in `hidden` skip nothing. */
  constructor(
    private readonly preview: Preview,
    plan?: Plan,
    hidden: readonly string[] = [],
  ) {
    const names = plan?.pathFields.filter((name) => !hidden.includes(name)) ?? []
    const conditions = plan && names.length > 0 ? fileConditionsIn(plan.filters, names) : []
    const skips = plan && conditions.length > 0 && fileFilterOf({ ...plan, fileConditions: conditions })
    const skipped = new Set<InputFile>(skips ? preview.listed.filter(skips) : [])
    this.kept = skipped.size > 0 ? preview.only((file) => !skipped.has(file)) : preview
    this.skipped = preview.only((file) => skipped.has(file))
    if (skipped.size > 0) this.conditions = conditions
  }

  /** By the options alone, in a format that may only be a stand-in. A mistake in them is left for the real plan. */
  static of(preview: Preview, options: QueryOptions, format: QueryFormat, hidden: readonly string[]) {
    const { where, unnest, tables, tz, flags, allFiles } = options
    if (!where || allFiles) return new Selection(preview)
    let plan: Plan | undefined
    try {
      plan = planOf({ where, unnest, tables, tz, flags, agg: ['count()'] }, format, [], preview.folders)
    } catch (error) {
      if (!(error instanceof RiffleError)) throw error
    }
    return new Selection(preview, plan, hidden)
  }

  /** For stderr. */
  get note(): string {
    const [skipped, all] = [this.skipped, this.preview].map(({ listed }) => listed.length)
    const by = printable(this.names.join(', '))
    return `Skipped ${formatCount(skipped)} of ${plural(all, 'file')} unread, by the ${by} in their paths.`
  }

  /** Those of the conditions' fields that records have too. A skipped file is asked only if no other can say. */
  async hiddenIn({ types, reader, shape }: QueryFormat): Promise<string[]> {
    if (types || !reader) return this.names.filter((name) => types?.has(name))
    const hidden: string[] = []
    for (const name of this.names) {
      const givesName = (file: InputFile) => pathValuesOf(file.name).has(name)
      const kept = this.kept.only(givesName)
      const found = await fieldsFound(kept.files.length > 0 ? kept : this.skipped.only(givesName, 1), reader)
      const isLoose = shape === 'table' && name !== FILE_FIELD
      if (isLoose ? columnNamed(name, found) >= 0 : found.includes(name)) hidden.push(name)
    }
    return hidden
  }

  private get names(): string[] {
    return [...new Set(this.conditions.flatMap(({ of }) => of))]
  }
}
