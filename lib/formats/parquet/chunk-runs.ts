// A chunk's entries as runs, from one page after another.
//
// A row needs a page of every wanted column, and hundreds of those may not fit in memory together. So a chunk can be
// told to let go of its page and its dictionary. It then fetches them again, and passes over what it has given.

import { DataPage, type Run } from './data-page.js'
import { dictionaryOf, encodingName } from './encodings.js'
import { Malformed, Unsupported } from './faults.js'
import type { Chunk } from './footer.js'
import { isLarge, type Page, Pages } from './pages.js'
import type { RangeReader } from './ranges.js'
import type { Values } from './values.js'

export interface RunLimits {
  readonly entries: number
  readonly bytes: number
  readonly maxValueBytes: number
}

export class ChunkRuns {
  entriesLeft: number
  private readonly pages: Pages
  private dictionaryPage?: Page
  private dictionary?: Values
  private page?: Page
  private doneInPage = 0
  private opened?: DataPage

  constructor(
    private readonly chunk: Chunk,
    stored: RangeReader,
    private readonly limits: RunLimits,
  ) {
    this.entriesLeft = chunk.entries
    this.pages = new Pages(chunk, stored)
  }

  /** What `release` would free. A large page is held only in part, and would take too long to fetch again. */
  get releasableBytes(): number {
    const held = [this.page, this.dictionary && this.dictionaryPage].filter((page) => page !== undefined)
    return held.some(isLarge) ? 0 : held.reduce((total, { plainBytes }) => total + plainBytes, 0)
  }

  /** There must be an entry left. */
  async next(): Promise<Run> {
    if (!this.page || this.doneInPage === this.page.entries) this.page = await this.nextPage()
    this.opened ??= await this.open(this.page)
    const run = await this.opened.read(this.limits.entries, this.limits.bytes)
    if (!run.values.slots) this.assertValid(run.values)
    this.doneInPage += run.count
    this.entriesLeft -= run.count
    if (this.doneInPage === this.page.entries) await this.opened.content.drain()
    return run
  }

  async release(): Promise<void> {
    await this.opened?.content.close()
    this.opened = this.dictionary = undefined
  }

  private async nextPage(): Promise<Page> {
    this.opened = undefined
    this.doneInPage = 0
    for (;;) {
      const page = await this.pages.next()
      if (page.kind === 'dictionary') {
        if (this.page || this.dictionaryPage) throw new Malformed('its dictionary is not its first page')
        this.dictionaryPage = page
      } else if (page.entries > this.entriesLeft) {
        throw new Malformed('a page has more values than its column')
      } else if (page.entries > 0) return page
    }
  }

  private async open(page: Page): Promise<DataPage> {
    const { limits, dictionaryPage } = this
    // A writer gives up its dictionary when that grows too large.
    const needsDictionary = dictionaryPage && encodingName(page.encoding).endsWith('_DICTIONARY')
    if (needsDictionary) this.dictionary ??= await this.readDictionary(dictionaryPage)
    else this.dictionary = undefined
    const { bare, content } = await this.pages.open(page)
    const decoding = {
      leaf: this.chunk.leaf,
      dictionary: this.dictionary,
      maxValueBytes: limits.maxValueBytes,
      contentBytes: page.plainBytes - bare.length,
    }
    const opened = await DataPage.open(page, bare, content, decoding)
    while (opened.done < this.doneInPage)
      await opened.read(Math.min(limits.entries, this.doneInPage - opened.done), limits.bytes)
    return opened
  }

  private async readDictionary(page: Page): Promise<Values> {
    const encoding = encodingName(page.encoding)
    if (!encoding.startsWith('PLAIN')) throw new Unsupported(`a dictionary in the encoding ${encoding}`)
    const { content } = await this.pages.open(page)
    const dictionary = dictionaryOf(await content.remainder(), page.entries, this.chunk.leaf)
    this.assertValid(dictionary)
    return dictionary
  }

  private assertValid(values: Values): void {
    const { kind } = this.chunk.leaf.type
    if ((kind === 'text' || kind === 'json') && !values.areUtf8())
      throw new Malformed('its text is not valid UTF-8')
  }
}
